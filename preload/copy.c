/* The copy functions. Each is counted with the bytes that it writes. */
#include "libmtrack/count/quick.h"
#include "preload/real.h"

#include <string.h>
#include <strings.h>
#include <wchar.h>

void *__memcpy_chk(void *to, const void *from, size_t size, size_t room);
void *__memmove_chk(void *to, const void *from, size_t size, size_t room);
void *__mempcpy_chk(void *to, const void *from, size_t size, size_t room);
wchar_t *__wmemcpy_chk(wchar_t *to, const wchar_t *from, size_t count, size_t room);
wchar_t *__wmemmove_chk(wchar_t *to, const wchar_t *from, size_t count, size_t room);
char *__strcpy_chk(char *to, const char *from, size_t room);
char *__stpcpy_chk(char *to, const char *from, size_t room);
char *__strncpy_chk(char *to, const char *from, size_t size, size_t room);
char *__strcat_chk(char *to, const char *from, size_t room);
char *__strncat_chk(char *to, const char *from, size_t limit, size_t room);

MT_APART static void record(const struct mt_caller *caller, size_t size, uint64_t began)
{
    if (!mt_settings.quick_copy_below || mt_quick_copy(caller, size, MT_LOOK_BOTH) != MT_QUICK_DONE)
        mt_record_copy(caller, size, began);
}

MT_INLINE void copied(const struct mt_caller *caller, size_t size, uint64_t began)
{
    if (!mt_record_skips_copy(size) && !mt_settings.ignores_copies)
        record(caller, size, began);
    mt_keep_frame();
}

/* The body of a wrapper. `bytes` may use the call's `result`. */
#define COPY(call, bytes, returned)                                                                \
    const uint64_t began = mt_timer_start();                                                       \
    void *result = call;                                                                           \
    copied(MT_CALLER, bytes, began);                                                               \
    return returned

MT_APART static void *move_generally(void *to, const void *from, size_t size,
                                     const struct mt_caller *caller)
{
    const uint64_t began = mt_timer_start();

    MT_REAL(memmove)(to, from, size);
    record(caller, size, began);
    return to;
}

/* For a small copy that a glance did not settle. */
MT_APART static void *move_further(void *to, const void *from, size_t size,
                                   const struct mt_caller *caller)
{
    if (size >= MT_SMALL_BELOW)
        __builtin_unreachable();
    to = MT_STARTED_REAL(memmove)(to, from, size);
    if (mt_unlikely(mt_quick_copy(caller, size, MT_LOOK_FURTHER) != MT_QUICK_DONE))
        mt_record_drawn_copy(caller, size, 0);
    return to;
}

/* memcpy@GLIBC_2.2.5 allows overlap, and this one definition stands for both versions. */
MT_EXPORT void *memcpy(void *to, const void *from, size_t size)
{
    if (mt_record_skips_copy(size))
        return MT_STARTED_REAL(memmove)(to, from, size);
    if (mt_likely(size < mt_settings.quick_copy_below)) {
        if (size >= MT_SMALL_BELOW)
            __builtin_unreachable();
        if (mt_likely(mt_quick_copy(MT_CALLER, size, MT_LOOK_GLANCE) == MT_QUICK_DONE))
            return MT_STARTED_REAL(memmove)(to, from, size);
        to = move_further(to, from, size, MT_CALLER);
    } else {
        if (mt_settings.ignores_copies)
            return MT_STARTED_REAL(memmove)(to, from, size);
        to = move_generally(to, from, size, MT_CALLER);
    }
    mt_keep_frame();
    return to;
}

MT_EXPORT void *memmove(void *to, const void *from, size_t size) MT_ALIAS(memcpy);

MT_EXPORT void *mempcpy(void *to, const void *from, size_t size)
{
    COPY(MT_REAL(memmove)(to, from, size), size, (char *)result + size);
}

MT_EXPORT void bcopy(const void *from, void *to, size_t size)
{
    COPY(MT_REAL(memmove)(to, from, size), size, (void)result);
}

MT_EXPORT wchar_t *wmemcpy(wchar_t *to, const wchar_t *from, size_t count)
{
    COPY(MT_REAL(wmemcpy)(to, from, count), count * sizeof *to, result);
}

MT_EXPORT wchar_t *wmemmove(wchar_t *to, const wchar_t *from, size_t count)
{
    COPY(MT_REAL(wmemmove)(to, from, count), count * sizeof *to, result);
}

MT_EXPORT char *strcpy(char *to, const char *from)
{
    COPY(MT_REAL(stpcpy)(to, from), (size_t)((char *)result - to) + 1, to);
}

MT_EXPORT char *stpcpy(char *to, const char *from)
{
    COPY(MT_REAL(stpcpy)(to, from), (size_t)((char *)result - to) + 1, result);
}

MT_EXPORT char *strncpy(char *to, const char *from, size_t size)
{
    COPY(MT_REAL(strncpy)(to, from, size), size, result);
}

MT_EXPORT char *strcat(char *to, const char *from)
{
    const size_t size = strlen(from) + 1;

    COPY(MT_REAL(strcat)(to, from), size, result);
}

MT_EXPORT char *strncat(char *to, const char *from, size_t limit)
{
    const size_t size = strnlen(from, limit) + 1;

    COPY(MT_REAL(strncat)(to, from, limit), size, result);
}

/* Its time is left to the malloc beneath, which would otherwise be timed twice. */
MT_INLINE char *duplicated(const struct mt_caller *caller, char *copy)
{
    if (copy)
        copied(caller, strlen(copy) + 1, 0);
    return copy;
}

MT_EXPORT char *strdup(const char *from)
{
    return duplicated(MT_CALLER, MT_REAL(strdup)(from));
}

MT_EXPORT char *strndup(const char *from, size_t limit)
{
    return duplicated(MT_CALLER, MT_REAL(strndup)(from, limit));
}

/* Old headers turn the two into these. */
MT_EXPORT char *__strdup(const char *from) MT_ALIAS(strdup);
MT_EXPORT char *__strndup(const char *from, size_t limit) MT_ALIAS(strndup);

MT_EXPORT void *__memcpy_chk(void *to, const void *from, size_t size, size_t room)
{
    COPY(MT_REAL(__memcpy_chk)(to, from, size, room), size, result);
}

MT_EXPORT void *__memmove_chk(void *to, const void *from, size_t size, size_t room)
{
    COPY(MT_REAL(__memmove_chk)(to, from, size, room), size, result);
}

MT_EXPORT void *__mempcpy_chk(void *to, const void *from, size_t size, size_t room)
{
    COPY(MT_REAL(__mempcpy_chk)(to, from, size, room), size, result);
}

MT_EXPORT wchar_t *__wmemcpy_chk(wchar_t *to, const wchar_t *from, size_t count, size_t room)
{
    COPY(MT_REAL(__wmemcpy_chk)(to, from, count, room), count * sizeof *to, result);
}

MT_EXPORT wchar_t *__wmemmove_chk(wchar_t *to, const wchar_t *from, size_t count, size_t room)
{
    COPY(MT_REAL(__wmemmove_chk)(to, from, count, room), count * sizeof *to, result);
}

MT_EXPORT char *__strcpy_chk(char *to, const char *from, size_t room)
{
    COPY(MT_REAL(__strcpy_chk)(to, from, room), strlen(to) + 1, result);
}

MT_EXPORT char *__stpcpy_chk(char *to, const char *from, size_t room)
{
    COPY(MT_REAL(__stpcpy_chk)(to, from, room), (size_t)((char *)result - to) + 1, result);
}

MT_EXPORT char *__strncpy_chk(char *to, const char *from, size_t size, size_t room)
{
    COPY(MT_REAL(__strncpy_chk)(to, from, size, room), size, result);
}

MT_EXPORT char *__strcat_chk(char *to, const char *from, size_t room)
{
    const size_t size = strlen(from) + 1;

    COPY(MT_REAL(__strcat_chk)(to, from, room), size, result);
}

MT_EXPORT char *__strncat_chk(char *to, const char *from, size_t limit, size_t room)
{
    const size_t size = strnlen(from, limit) + 1;

    COPY(MT_REAL(__strncat_chk)(to, from, limit, room), size, result);
}
