#include "tests/programs/counting/scenario.h"

void *codec_open(size_t size);
void *codec_call(void *(*callback)(size_t), size_t size);

ALLOCATOR(cache_put)
ALLOCATOR(plain)

SITE static void request_handle(void)
{
    KEEP(plain(1));
    KEEP(cache_put(20));
    KEEP(codec_open(300));
}

/* Each size is a digit of its own in a category's total. */
SCENARIO(rules)
{
    request_handle();
    KEEP(codec_call(plain, 4000));
    KEEP(plain(50000));
    mtrack_push("scope");
    KEEP(cache_put(600000));
    mtrack_pop();
}

static void *free_elsewhere(void *block)
{
    mtrack_push("other thread");
    free(block);
    KEEP(plain(9));
    return NULL;
}

/* One stack serves every scope in turn. */
SCENARIO(scopes)
{
    static const char *const NAMES[] = { "red", "green", "blue" };

    mtrack_push("outer");
    REPEAT(9000)
    {
        mtrack_push(NAMES[turn % 3]);
        KEEP(plain(40 + turn % 3));
        mtrack_pop();
    }
    KEEP(plain(5));

    void *block = plain(1000);
    mtrack_pause();
    const pthread_t thread = spawn(free_elsewhere, (size_t)block);
    mtrack_resume();
    join(thread);
    mtrack_pop();
    KEEP(plain(77));
}

SCENARIO(unbalanced)
{
    mtrack_pop();
    mtrack_resume();
    REPEAT(258)
    mtrack_push("deep");
    REPEAT(257)
    mtrack_pop();
    KEEP(plain(3));
}

SCENARIO(spikes)
{
    mtrack_push("cache");
    KEEP(plain(1000));
    free(plain(5000000));
    CHECK(mtrack_dump());
    usleep(100 * 1000);
    free(plain(70000));
    CHECK(mtrack_dump());
    usleep(100 * 1000);
}
