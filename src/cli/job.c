// The main command and `check`.
#include "cli/help.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/terminal.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct display {
    progress_bar bar;
    bool lists_failures; // on standard output, as the result of `check`
} display;

static void on_file(void *user, const imgpipe_file *file) {
    display *shown = user;
    if (!file->error)
        return;
    erase_progress(&shown->bar);
    if (shown->lists_failures)
        print_line(stdout, "%s: %s", file->input, file->error);
    else
        complain("%s: %s", file->input, file->error);
}

static void on_progress(void *user, const imgpipe_progress *progress) {
    draw_progress(&((display *)user)->bar, progress);
}

static bool is_dash(const char *name) {
    return name && strcmp(name, "-") == 0;
}

static bool can_show_bar(const cli_request *request) {
    const char *terminal = getenv("TERM");
    bool rows_on_screen = isatty(STDOUT_FILENO) && is_dash(request->job.report);
    return !request->quiet && !request->dry_run && !rows_on_screen && isatty(STDERR_FILENO) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static bool is_terminal(const char *output) {
    if (!output || strncmp(output, "/dev/", strlen("/dev/")) != 0)
        return is_dash(output) && isatty(STDOUT_FILENO);
    struct stat named, screen;
    return isatty(STDOUT_FILENO) && stat(output, &named) == 0 && fstat(STDOUT_FILENO, &screen) == 0 &&
           named.st_dev == screen.st_dev && named.st_ino == screen.st_ino;
}

// Without quotes, `-p gray blur:3` would take every file through half of the pipeline, in place too.
static bool check_quoting(imgpipe_context *context, const cli_request *request) {
    const imgpipe_stage *const *stages;
    if ((!request->pipeline && !request->variants.count) || imgpipe_list_stages(context, &stages) != IMGPIPE_OK)
        return true;
    for (size_t i = 0; i < request->operand_count; i++) {
        const char *word = request->operands[i];
        bool is_value = *word && !word[strspn(word, "0123456789.")];
        if ((is_value || find_stage(stages, word, strcspn(word, ":"))) && access(word, F_OK) != 0) {
            complain("there is no file '%s'; if it belongs to the pipeline, write that in quotes, as in "
                     "-p 'gray blur:3'",
                     word);
            return false;
        }
    }
    return true;
}

static bool check_usage(const cli_request *request) {
    bool no_input = request->operand_count == 0 && !request->job.files_from;
    if (no_input) {
        complain("no input: name files or folders, as in `imgpipe photos/ -o small/ -p resize:fit=800`; "
                 "`imgpipe help` says more");
        return false;
    }
    const char *first = request->operands[0];
    bool maybe_command = request->command == COMMAND_RUN && first && !request->job.output && !request->pipeline &&
                         !strpbrk(first, "./") && access(first, F_OK) != 0;
    const char *meant = maybe_command ? imgpipe_suggest(first, command_names) : NULL;
    if (meant && strcmp(meant, first) == 0) {
        complain("the command %s must come first, before any option", meant);
        return false;
    }
    if (meant) {
        complain("there is no file or command '%s'; did you mean `imgpipe %s`?", first, meant);
        return false;
    }
    if (is_terminal(request->job.output) && !request->dry_run) {
        complain("standard output is a terminal; send the picture to a file or a pipe");
        return false;
    }
    return true;
}

// As in `imgpipe a.jpg out.png`. A file that exists is more likely an input, and -o would replace it.
static bool check_last_operand(const cli_request *request, const imgpipe_pipeline *pipeline) {
    if (request->command != COMMAND_RUN || request->job.output || imgpipe_pipeline_measures(pipeline) ||
        request->job.dedupe || request->operand_count < 2)
        return true;
    const char *last = request->operands[request->operand_count - 1];
    struct stat found;
    if (stat(last, &found) == 0 && !S_ISDIR(found.st_mode))
        return true;
    complain("no output; if '%s' is meant to be it, put -o before it", last);
    return false;
}

// `-o out.tar` and `-o all.pdf` have always made a folder, and rarely mean one.
static bool looks_like_a_file(const char *output) {
    struct stat found;
    const char *dot = output ? strrchr(output, '.') : NULL;
    size_t length = dot ? strlen(dot + 1) : 0;
    bool is_suffix = length >= 2 && length <= 7 && dot > output && dot[-1] != '/' && !strchr(dot, '/') &&
                     (isalpha((unsigned char)dot[1]) || strcmp(dot, ".7z") == 0);
    return is_suffix && !imgpipe_format_of_name(output) && stat(output, &found) != 0;
}

static int conclude(imgpipe_context *context, const cli_request *request, imgpipe_status status,
                    const imgpipe_summary *summary) {
    int exit_status = status == IMGPIPE_OK ? EXIT_DONE : report_failure(context, status);
    if (!summary || status == IMGPIPE_ERROR_USAGE)
        return exit_status;
    const imgpipe_progress *progress = summary->progress;
    bool began = progress->done + progress->failed + progress->dropped + progress->resumed > 0;
    fflush(stdout);
    if (request->quiet)
        print_losses(request, summary);
    else if (status == IMGPIPE_OK || began)
        print_summary(request, summary);
    if (summary->gpu_failure && !request->quiet)
        complain("%s; the CPU took over", summary->gpu_failure);
    if (request->job.timings)
        print_timings(summary);
    if (status != IMGPIPE_OK && began && summary->resumable)
        fputs("The same command with --resume finishes the job.\n", stderr);
    return status == IMGPIPE_OK && progress->failed ? EXIT_SOME_FAILED : exit_status;
}

int run_job(imgpipe_context *context, const cli_request *request) {
    if (!check_usage(request) || !check_quoting(context, request))
        return EXIT_USAGE;
    imgpipe_pipeline *pipeline = NULL;
    imgpipe_status status =
        imgpipe_pipeline_parse_for(context, request->pipeline ? request->pipeline : "", &request->options, &pipeline);
    if (status != IMGPIPE_OK)
        return report_failure(context, status);
    if (!check_last_operand(request, pipeline)) {
        imgpipe_pipeline_free(pipeline);
        return EXIT_USAGE;
    }

    bool checking = request->command == COMMAND_CHECK;
    display shown = {.bar.enabled = can_show_bar(request), .lists_failures = checking && !is_dash(request->job.report)};
    imgpipe_job job = request->job;
    job.inputs = request->operands;
    job.input_count = request->operand_count;
    job.mode = request->dry_run ? IMGPIPE_DRY_RUN : IMGPIPE_RUN;
    job.mode = checking ? IMGPIPE_CHECK : job.mode;
    job.use_standard_streams = true;
    job.ends_process = !CLI_SANITIZED;
    job.terminal_columns = terminal_columns(STDOUT_FILENO);
    job.on_file = on_file;
    job.on_progress = shown.bar.enabled ? on_progress : NULL;
    job.user = &shown;

    if (looks_like_a_file(job.output))
        complain("warning: %s will be a folder, since its suffix is no image's; end it in / to mean that, and see "
                 "--pack for making tars",
                 job.output);
    const imgpipe_summary *summary;
    cancel_on_signals(context);
    status = imgpipe_run(context, pipeline, &job, &request->options, &summary);
    stop_cancelling();
    erase_progress(&shown.bar);
    imgpipe_pipeline_free(pipeline);
    return conclude(context, request, status, summary);
}
