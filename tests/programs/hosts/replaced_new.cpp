/* Replaces plain new and delete only. Every other form has to end up in these two. */
#include <new>

#include "tests/programs/hosts/host.h"

/* clang declares the sized forms only on request. */
void operator delete(void *block, size_t size) noexcept;
void operator delete[](void *block, size_t size) noexcept;

struct alignas(16) Header {
    const Header *self;
};

static int outstanding;

SITE static Header *with_header(size_t size)
{
    return static_cast<Header *>(HOLD(sizeof(Header) + size));
}

__attribute__((noinline)) void *operator new(size_t size)
{
    Header *header = with_header(size);

    header->self = header;
    outstanding++;
    return header + 1;
}

__attribute__((noinline)) void operator delete(void *block) noexcept
{
    KEEP(block);
    Header *header = static_cast<Header *>(block) - 1;

    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): new wrote it */
    CHECK(header->self == header);
    outstanding--;
    free(header);
}

int main()
{
    void *volatile single = operator new(100), *volatile array = operator new[](200);
    void *volatile quiet = operator new(300, std::nothrow);
    void *volatile quiet_array = operator new[](400, std::nothrow);

    CHECK(outstanding == 4);
    operator delete(single, 100);
    operator delete[](array, 200);
    operator delete(quiet);
    operator delete[](quiet_array);
    CHECK(outstanding == 0);
    return say_ok();
}
