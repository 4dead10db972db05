#include "libmtrack/count/threads.h"

#include "libmtrack/base/lock.h"
#include "libmtrack/base/sys.h"
#include "libmtrack/count/labels.h"
#include "libmtrack/count/totals.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum {
    SIGNAL_STACK_BYTES = 128 * 1024,
    MAIN_SIGNAL_STACK_BYTES = 2 << 20,
    FIRST_SHARES_BYTES = 36 * 1024,
    FIRST_NODES_BYTES = 4096,
    USUALLY_TOUCHED_BYTES = 40 * 1024, /* of a state's mapping */
    /* Ended threads keep their states, and with them their own figures, up to a point. */
    KEPT_ENDED = 32,
    KEPT_WITH_LIVE_BLOCKS = 256,
};

/* One mapping. The trail follows. */
struct storage {
    char signal_stack[SIGNAL_STACK_BYTES];
    struct mt_thread thread;
    _Alignas(MT_CACHE_LINE) char nodes[FIRST_NODES_BYTES];
    char memo[MT_MEMO_FIRST_BYTES];
    char shares[FIRST_SHARES_BYTES];
};

struct claim {
    uint32_t nesting;
    struct mt_thread *thread;
};

struct mt_thread *mt_threads;
uint32_t mt_threads_running;
uint32_t mt_threads_most_running;

static struct mt_thread *oldest_ended;
static struct mt_thread **newest_ended = &oldest_ended;
static uint32_t ended_count;
static uint32_t sweep_at = 64;
static uint64_t serials;
static pthread_key_t end_key;
static bool has_end_key;

static struct mt_thread *make_thread(void)
{
    const size_t bytes = sizeof(struct storage) + mt_trail_bytes();
    struct storage *storage = mt_memory_reserve(bytes);
    const uint32_t cells = storage ? mt_cells_add_chunk_locked(&storage->thread, true) : 0;

    if (!cells) {
        if (storage)
            mt_memory_unreserve(storage, bytes);
        return NULL;
    }
    mt_memory_account_locked(MT_PART_THREADS, USUALLY_TOUCHED_BYTES);

    struct mt_thread *thread = &storage->thread;
    thread->shares = (struct mt_vector){ storage->shares, sizeof storage->shares, false };
    thread->tree = (struct mt_tree){ .nodes = { storage->nodes, sizeof storage->nodes, false },
                                     .count = MT_ROOT(MT_CUTS) };
    mt_memo_start(&thread->memo, storage->memo);
    mt_trail_start(&thread->trail, storage + 1);
    thread->signal_stack = storage->signal_stack;
    thread->outermost = thread;
    thread->likely_cell = thread->spare_cells = cells;
    thread->next_cell = cells + 2 * MT_KINDS;
    for (uint32_t i = 0; i < 2 * MT_KINDS; i++)
        mt_cell_start(cells + i,
                      (struct mt_path){ .parent = MT_ROOT(i % 2 ? MT_CUT_FORK : MT_CUT_NO_MEMORY),
                                        .context = mt_context(i / 2, 0) },
                      (struct mt_gauges){ MT_GAUGE_NO_SITE, MT_CATEGORY_UNKNOWN });
    thread->next = mt_threads;
    mt_threads = thread;
    return thread;
}

static void count_running(int32_t change)
{
    mt_threads_running += (uint32_t)change;
    mt_threads_most_running = MT_MAX(mt_threads_most_running, mt_threads_running);
    MT_STORE(mt_peak.shared, mt_threads_running > 1);
}

static void put_down(struct mt_thread *thread)
{
    mt_gauges_flush(&thread->shares);
    thread->in_use = false;
    if (thread->ended)
        return;
    thread->ended = true;
    thread->next_ended = NULL;
    *newest_ended = thread;
    newest_ended = &thread->next_ended;
    ended_count++;
    count_running(-1);
    if (mt_threads_running > 1)
        return;
    MT_STORE(mt_peak.next_above, MT_LOAD(mt_peak.bytes));
    for (const struct mt_thread *last = mt_threads; last; last = last->next)
        if (!last->ended)
            mt_gauges_recheck_locked(&last->shares);
}

/* A thread whose first call comes after its key destructors ends without telling us. */
static void sweep(void)
{
    const int64_t pid = mt_sys(getpid);

    for (struct mt_thread *thread = mt_threads; thread; thread = thread->next)
        if (thread->in_use && mt_sys(tgkill, pid, thread->tid, 0) == -ESRCH)
            put_down(thread);
    sweep_at = MT_MAX(2 * mt_threads_running, 64);
}

static struct mt_thread *reuse_thread(void)
{
    const bool any_will_do = ended_count >= KEPT_WITH_LIVE_BLOCKS;
    struct mt_thread **link = &oldest_ended;

    if (ended_count < KEPT_ENDED)
        return NULL;
    while (*link && ((*link)->in_use || (!any_will_do && mt_totals_has_live_blocks(*link))))
        link = &(*link)->next_ended;

    struct mt_thread *thread = *link;
    if (!thread)
        return NULL;
    *link = thread->next_ended;
    if (!*link)
        newest_ended = link;
    ended_count--;
    mt_totals_hand_over_locked(thread);
    return thread;
}

/* So that a stack overflow can be dumped. The host is not told of it, and may replace it. */
static void offer_signal_stack(const struct mt_thread *thread)
{
    stack_t ours = { .ss_sp = thread->signal_stack, .ss_size = SIGNAL_STACK_BYTES };
    stack_t now = { 0 };

    if (mt_sys(sigaltstack, NULL, &now) != 0 || !(now.ss_flags & SS_DISABLE))
        return;

    /* The host's handlers with SA_ONSTACK land here too, and most of them on the main thread. */
    void *roomy = thread->tid == mt_sys(getpid) ? mt_memory_reserve(MAIN_SIGNAL_STACK_BYTES) : NULL;
    if (roomy && mt_sys(mprotect, roomy, MT_PAGE_BYTES, PROT_NONE) == 0)
        ours = (stack_t){ .ss_sp = roomy, .ss_size = MAIN_SIGNAL_STACK_BYTES };
    if (mt_sys(sigaltstack, &ours, NULL) == 0)
        mt_self.signal_stack = ours.ss_sp;
}

static void withdraw_signal_stack(void)
{
    const stack_t none = { .ss_flags = SS_DISABLE };
    stack_t now = { 0 };

    if (mt_self.signal_stack && mt_sys(sigaltstack, NULL, &now) == 0 &&
        now.ss_sp == mt_self.signal_stack)
        mt_sys(sigaltstack, &none, NULL);
}

static struct mt_thread *adopt_thread(void)
{
    if (mt_threads_running >= sweep_at && mt_lock_is_our_process())
        sweep();

    struct mt_thread *thread = reuse_thread();
    if (!thread && !(thread = make_thread()))
        return NULL;
    for (struct mt_thread *at = thread; at; at = at->inner) {
        mt_readable_adopt(&at->trail.readable);
        at->stack_mark = NULL;
        at->scope = at->scope_depth = at->leaving = 0;
        at->budget = at->granted = 0;
    }
    thread->tid = (int32_t)mt_sys(gettid);
    thread->ended = false;
    mt_sys(prctl, PR_GET_NAME, thread->name);
    mt_self.serial = thread->serial = ++serials;
    count_running(1);
    if (!mt_self.ended)
        offer_signal_stack(thread);
    return thread;
}

static void claim_locked(void *argument)
{
    struct claim *claim = argument;

    if (!mt_self.thread || mt_self.thread->serial != mt_self.serial)
        mt_self.thread = adopt_thread();

    struct mt_thread *thread = mt_self.thread;
    if (thread)
        thread->in_use = true;
    for (uint32_t level = 0; thread && level < claim->nesting; level++, thread = thread->inner) {
        if (thread->inner || !(thread->inner = make_thread()))
            continue;
        thread->inner->outermost = thread->outermost;
        mt_readable_adopt(&thread->inner->trail.readable);
    }
    claim->thread = thread;
}

struct mt_thread *mt_thread_claim(uint32_t nesting)
{
    struct claim claim = { nesting, mt_self.ended ? NULL : mt_self.thread };
    const bool is_new = !mt_self.thread;

    for (uint32_t level = 0; claim.thread && level < nesting; level++)
        claim.thread = claim.thread->inner;
    if (claim.thread || !mt_locked(claim_locked, &claim))
        return claim.thread;
    if (is_new && claim.thread && has_end_key) {
        const int saved_errno = errno;

        pthread_setspecific(end_key, (void *)1); /* may allocate, so not under the lock */
        errno = saved_errno;
    }
    return claim.thread;
}

static void release_locked(void *unused)
{
    struct mt_thread *thread = mt_self.thread;

    (void)unused;
    if (!thread || thread->serial != mt_self.serial)
        return;
    if (!mt_self.ended) {
        mt_sys(prctl, PR_GET_NAME, thread->name);
        withdraw_signal_stack();
        mt_self.ended = true;
        mt_self.direct = false;
        mt_self.detours = 0;
    }
    put_down(thread);
}

void mt_thread_release(void)
{
    mt_locked(release_locked, NULL);
}

/* Asks to be called again until the last round, so that other keys' destructors come first. */
static void on_thread_end(void *round)
{
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS - 1)
        pthread_setspecific(end_key, (char *)round + 1);
    else
        mt_thread_release();
}

void mt_threads_start_locked(void)
{
    has_end_key = pthread_key_create(&end_key, on_thread_end) == 0;
}

void mt_threads_forked_locked(void)
{
    struct mt_thread *before = mt_self.thread;

    if (before) {
        before->stale = true;
        before->budget = 0; /* keeps it off the quick path */
    }
    mt_threads = oldest_ended = NULL;
    newest_ended = &oldest_ended;
    mt_threads_running = mt_threads_most_running = ended_count = 0;
    mt_memory_disown_locked(MT_PART_THREADS);
    mt_memory_disown_locked(MT_PART_STACKS);
    mt_memory_disown_locked(MT_PART_MEMO);
    mt_self.direct = mt_self.vforked = false;
    mt_self.thread = adopt_thread();
    if (before && mt_self.thread) {
        mt_self.thread->in_use = true;
        mt_self.thread->trail.readable = before->trail.readable;
        mt_self.thread->scope = before->scope;
        mt_self.thread->scope_depth = before->scope_depth;
        memcpy(mt_self.thread->scopes, before->scopes, sizeof before->scopes);
    }
}
