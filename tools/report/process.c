/* How a process stood when it was dumped, in words. */
#include "tools/common/strings.h"
#include "tools/report/profile.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

static const struct {
    const char *key;
    const char *words;
} TRIGGERS[] = {
    [MT_TRIGGER_EXIT] = { "exit", "exit" },
    [MT_TRIGGER_EXEC] = { "exec", "ended by exec" },
    [MT_TRIGGER_DEATH] = { "death", "killed by signal" },
    [MT_TRIGGER_SIGNAL] = { "signal", "dumped on request" },
    [MT_TRIGGER_CALL] = { "call", "dumped by mtrack_dump" },
    [MT_TRIGGER_INTERVAL] = { "interval", "periodic dump" },
    [MT_TRIGGER_CHECKPOINT] = { "checkpoint", "checkpoint" },
};

bool mt_process_ended(const struct mt_process *process)
{
    return process->facts.trigger <= MT_TRIGGER_DEATH;
}

const char *mt_process_trigger(const struct mt_process *process)
{
    const uint64_t trigger = process->facts.trigger;

    return trigger < MT_COUNT(TRIGGERS) ? TRIGGERS[trigger].key : "other";
}

const char *mt_process_ending(const struct mt_process *process)
{
    const uint64_t trigger = process->facts.trigger;
    const uint64_t status = process->facts.status;

    if (trigger == MT_TRIGGER_DEATH && status < NSIG && sigabbrev_np((int)status))
        return mt_format("killed by SIG%s", sigabbrev_np((int)status));
    if (trigger == MT_TRIGGER_EXIT || trigger == MT_TRIGGER_DEATH)
        return mt_format("%s %" PRIu64, TRIGGERS[trigger].words, status);
    return trigger < MT_COUNT(TRIGGERS) ? TRIGGERS[trigger].words : "dumped";
}

const char *mt_process_title(const struct mt_process *process)
{
    const char *command = process->command;

    if (*command == '/')
        return (const char *)memrchr(command, '/', strcspn(command, " ")) + 1;
    return *command ? command : process->name;
}
