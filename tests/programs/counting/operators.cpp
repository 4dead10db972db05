// Every operator new and delete: numbers[0] times, with a size of numbers[1].
#include "tests/programs/counting/scenario.h"

#include <new>

#define SIZE numbers[1]
#define WIDE std::align_val_t(64)

#define FORMS(X, form, brackets)                                                                   \
    X(form##_plain, operator new brackets(SIZE), operator delete brackets(block))                  \
    X(form##_sized, operator new brackets(SIZE), operator delete brackets(block, SIZE))            \
    X(form##_nothrow, operator new brackets(SIZE, std::nothrow),                                   \
                      operator delete brackets(block, std::nothrow))                               \
    X(form##_aligned, operator new brackets(SIZE, WIDE), operator delete brackets(block, WIDE))    \
    X(form##_aligned_sized, operator new brackets(SIZE, WIDE),                                     \
                            operator delete brackets(block, SIZE, WIDE))                           \
    X(form##_aligned_nothrow, operator new brackets(SIZE, WIDE, std::nothrow),                     \
                              operator delete brackets(block, WIDE, std::nothrow))

// Before version 19, clang declares these only on request.
void operator delete(void *, std::size_t) noexcept;
void operator delete[](void *, std::size_t) noexcept;
void operator delete(void *, std::size_t, std::align_val_t) noexcept;
void operator delete[](void *, std::size_t, std::align_val_t) noexcept;

// Frees every block but the last.
#define DEFINE(name, allocate, release)                                                            \
    SITE static void name()                                                                        \
    {                                                                                              \
        static void *block;                                                                        \
                                                                                                   \
        if (block)                                                                                 \
            release;                                                                               \
        block = allocate;                                                                          \
        CHECK(block);                                                                              \
    }
FORMS(DEFINE, single, )
FORMS(DEFINE, array, [])

#define CALL(name, allocate, release) name();
SCENARIO(operators)
{
    REPEAT(numbers[0])
    {
        FORMS(CALL, single, )
        FORMS(CALL, array, [])
    }
}

SCENARIO(refused)
{
    const volatile size_t huge = size_t(1) << 60;

    CHECK(!operator new(huge, std::nothrow));
    CHECK(!operator new(huge, WIDE, std::nothrow));
    try {
        KEEP(operator new(huge));
        CHECK(false);
    } catch (const std::bad_alloc &) {
    }
}

namespace shop
{
template <typename Key> struct Cache {
    SITE Key *put(size_t count)
    {
        Key *keys = new Key[count];

        KEEP(keys);
        return keys;
    }
};

namespace
{
ALLOCATOR(hidden)
}
} // namespace shop

SCENARIO(named)
{
    KEEP(shop::Cache<int>().put(100));
    KEEP(shop::Cache<char>().put(30));
    KEEP(shop::hidden(7));
}
