/* Calls that concern the modules in the process: the loader's unloads, and libunwind's start. */
#include "preload/loader.h"

#include "libmtrack/stack/frames.h"
#include "preload/real.h"
#include "preload/start.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <unistd.h>

void mt_loader_freed(const void *block)
{
    mt_frames_note_unload(block);
    mt_real_note_unload(block);
}

/* Unloads show in the loader's calls of free, unless those go to the program's own. */
MT_EXPORT int dlclose(void *handle)
{
    const int result = MT_REAL(dlclose)(handle);

    if (mt_host.has_own_malloc)
        mt_loader_freed(NULL);
    return result;
}

/* libunwind opens a pipe when we start it, which we never use and the host must not find. */
MT_EXPORT int pipe2(int ends[2], int flags)
{
    if (!mt_self.inside)
        return MT_REAL(pipe2)(ends, flags);
    errno = EMFILE;
    return -1;
}

/* It also blocks signals around its every step, which the lock has already done. */
MT_EXPORT int sigprocmask(int how, const sigset_t *signals, sigset_t *old)
{
    return mt_self.inside ? 0 : MT_REAL(sigprocmask)(how, signals, old);
}
