/* Every form of new fails: alone, with a handler that allocates, and with one that throws. */
#include <new>

#include "tests/programs/hosts/host.h"

/* clang declares the sized forms only on request. */
void operator delete(void *block, size_t size, std::align_val_t alignment) noexcept;

static volatile size_t too_much = SIZE_MAX / 4 + 1;
static const std::align_val_t WIDE{ 512 };
static int attempts;

SITE static void patient_handler()
{
    operator delete(must_exist(operator new(120)));
    if (++attempts % 2 == 0)
        std::set_new_handler(nullptr);
}

static void throwing_handler()
{
    throw std::bad_alloc();
}

static bool throws(void *(*form)())
{
    try {
        KEEP(form());
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

static void fail_every_form(std::new_handler handler)
{
    void *(*const throwing[])() = {
        [] { return operator new(too_much); },
        [] { return operator new[](too_much); },
        [] { return operator new(too_much, WIDE); },
    };
    void *(*const quiet[])() = {
        [] { return operator new(too_much, std::nothrow); },
        [] { return operator new[](too_much, std::nothrow); },
        [] { return operator new[](too_much, WIDE, std::nothrow); },
    };

    for (size_t i = 0; i < COUNT_OF(quiet); i++) {
        std::set_new_handler(handler);
        CHECK(throws(throwing[i]));
        std::set_new_handler(handler);
        CHECK(quiet[i]() == nullptr);
    }
}

SITE static void afterwards()
{
    void *aligned = operator new(1024, WIDE);

    CHECK(reinterpret_cast<uintptr_t>(aligned) % 512 == 0);
    operator delete(aligned, 1024, WIDE);
    KEEP(operator new(LANDMARK_BYTES));
}

int main()
{
    fail_every_form(nullptr);
    fail_every_form(throwing_handler);
    fail_every_form(patient_handler);
    CHECK(attempts == 12);
    afterwards();
    return say_ok();
}
