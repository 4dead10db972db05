/* mtrack-report: reads dumps, builds one model of them, and writes it in one format. */
#include "tools/report/analysis.h"
#include "tools/report/inputs.h"
#include "tools/report/output.h"
#include "tools/report/progress.h"

#include <unistd.h>

static bool load(struct mt_report *report, enum mt_side side)
{
    struct mt_inputs *inputs = &report->inputs[side];

    if (!report->options->paths[side].count)
        return true;
    mt_inputs_scan(inputs, &report->options->paths[side], &report->options->processes);
    report->profiles[side] = mt_zeroed(1, sizeof(struct mt_profile));
    return inputs->dumps.count &&
           mt_profile_load(report->profiles[side], report->code, inputs, side);
}

static void analyse(struct mt_report *report)
{
    mt_edges_free(&report->code->node_edges);
    for (enum mt_side side = 0; side < MT_SIDES && report->profiles[side]; side++) {
        mt_filter_samples(report, side);
        mt_profile_total(report->profiles[side]);
    }
    mt_sites_choose(report);
    mt_failures_gather(report);
    mt_findings_make(report);
    mt_rss_explain(report);
    mt_notices_make(report);
}

int main(int argc, char **argv)
{
    static struct mt_options options;
    static struct mt_code_map code;
    static struct mt_inputs inputs[MT_SIDES];
    static struct mt_report report = { .options = &options, .code = &code, .inputs = inputs };

    mt_code_start(&code);
    mt_options_parse(&options, &code, argc, argv);
    if (!mt_filter_read_suppressions(&report) || !load(&report, MT_SIDE_NOW) ||
        !load(&report, MT_SIDE_BASE) || !mt_limits_apply(&report))
        return MT_STATUS_BAD_INPUT;
    FILE *out = mt_output_open(&report);
    if (!out)
        return MT_STATUS_BAD_INPUT;

    analyse(&report);
    const bool limits_hold = mt_limits_check(&report);
    if (isatty(fileno(out)))
        mt_progress_stop();
    options.format->write(&report, out);
    const bool written = mt_output_close(&report, out);
    mt_limits_complain(&report);
    if (!written || inputs[MT_SIDE_NOW].bad_files || inputs[MT_SIDE_BASE].bad_files)
        return MT_STATUS_BAD_INPUT;
    return limits_hold ? MT_STATUS_OK : MT_STATUS_LIMIT;
}
