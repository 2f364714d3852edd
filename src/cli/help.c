#include "cli/help.h"

#include "cli/options.h"
#include "cli/terminal.h"

#include <stdlib.h>
#include <string.h>

enum { OPTION_COLUMN = 26, STAGE_COLUMN = 23, PARAMETER_COLUMN = 16 };

static const char USAGE[] = "imgpipe processes images by the folder, with the same result on the CPU and the GPU.\n"
                            "\n"
                            "Usage\n"
                            "  imgpipe INPUT... -o OUTPUT [-p STAGES] [OPTION...]\n"
                            "  imgpipe check INPUT...    decode everything, and list what is broken\n"
                            "  imgpipe compare A B       how two pictures or two folders differ\n"
                            "  imgpipe devices           the CPU and each GPU\n"
                            "  imgpipe help [STAGE]      this text, or a stage's parameters\n"
                            "\n"
                            "Examples\n"
                            "  imgpipe photo.jpg -o out.png -p 'gray blur:3 transpose'\n"
                            "  imgpipe photos/ -o web/ -p 'resize:fit=1600 sharpen' -q 85\n"
                            "  imgpipe train/ -o train.npy -p 'rgb resize:short=256 crop:224 planar'\n"
                            "  imgpipe photos/ -p histogram --report rows.jsonl\n";

static void print_labelled(char *label, int indent, const char *text) {
    print_wrapped(label, indent, text);
    free(label);
}

static void print_options(cli_command command) {
    const char *heading = NULL;
    for (const cli_option *option = cli_options; option->name; option++) {
        heading = option->heading ? option->heading : heading;
        if (command != COMMAND_HELP && !(option->commands & (int)command))
            continue;
        if (heading)
            printf("\n%s\n", heading);
        heading = NULL;
        char letter[] = {'-', option->letter, ',', '\0'};
        print_labelled(format_text("  %3s --%s%s%s", option->letter ? letter : "", option->name,
                                   option->value ? " " : "", option->value ? option->value : ""),
                       OPTION_COLUMN, option->help);
    }
}

static void print_stages(const imgpipe_stage *const *stages) {
    puts("\nStages, written name, name:value or name:value,key=value");
    for (; *stages; stages++)
        print_labelled(format_text("  %s", (*stages)->name), STAGE_COLUMN, (*stages)->summary);
}

static void print_overview(cli_command command, const imgpipe_stage *const *stages) {
    fputs(USAGE, stdout);
    print_options(command);
    if (command == COMMAND_HELP)
        print_stages(stages);
    puts("\nExit status");
    print_wrapped("", 2,
                  command == COMMAND_COMPARE
                      ? "0 equal; 1 different or unreadable; 2 wrong usage; 3 the --diff could not be written."
                      : "0 all done; 1 some inputs failed; 2 wrong usage, nothing was written; 3 the output or the "
                        "device failed; 130 interrupted.");
}

static void print_parameter(const imgpipe_parameter *parameter) {
    print_labelled(format_text(parameter->positional ? "  [%s=]" : "  %s=", parameter->name), PARAMETER_COLUMN,
                   parameter->summary);
    char *values = format_text("%s%s%s%s", parameter->accepts, parameter->required ? "; required" : "",
                               parameter->fallback ? "; default " : "", parameter->fallback ? parameter->fallback : "");
    print_wrapped("", PARAMETER_COLUMN, values);
    free(values);
}

static void print_stage(const imgpipe_stage *stage) {
    printf("%s: %s\n\n", stage->name, stage->summary);
    print_wrapped("", 0, stage->description ? stage->description : "");
    if (stage->parameters[0])
        puts("\nParameters");
    for (const imgpipe_parameter *const *parameter = stage->parameters; *parameter; parameter++)
        print_parameter(*parameter);
    puts("\nExamples");
    for (const char *const *example = stage->examples; *example; example++)
        printf("  -p '%s'\n", *example);
    if (stage->equal_to) {
        putchar('\n');
        print_wrapped("Equal to", 10, stage->equal_to);
    }
}

const imgpipe_stage *find_stage(const imgpipe_stage *const *stages, const char *name, size_t length) {
    for (; *stages; stages++)
        if (strlen((*stages)->name) == length && memcmp((*stages)->name, name, length) == 0)
            return *stages;
    return NULL;
}

static int explain(imgpipe_context *context, const imgpipe_stage *const *stages, const char *topic) {
    const imgpipe_stage *stage = find_stage(stages, topic, strcspn(topic, ":"));
    if (stage) {
        print_stage(stage);
    } else if (command_named(topic) != COMMAND_RUN) {
        print_overview(command_named(topic), stages);
    } else if (strcmp(topic, "stages") == 0) {
        print_stages(stages);
    } else {
        // The parser knows best what was meant.
        imgpipe_pipeline *pipeline;
        if (imgpipe_pipeline_parse(context, topic, &pipeline) != IMGPIPE_OK)
            return report_failure(context, IMGPIPE_ERROR_USAGE);
        imgpipe_pipeline_free(pipeline);
        complain("help takes the name of one stage");
        return EXIT_USAGE;
    }
    return EXIT_DONE;
}

int run_help(imgpipe_context *context, const cli_request *request) {
    const imgpipe_stage *const *stages;
    imgpipe_status status = imgpipe_list_stages(context, &stages);
    if (status != IMGPIPE_OK)
        return report_failure(context, status);
    if (request->json) {
        print_help_json(stages);
    } else if (request->command != COMMAND_HELP || request->operand_count == 0) {
        print_overview(request->command == COMMAND_RUN ? COMMAND_HELP : request->command, stages);
    } else {
        for (size_t i = 0; i < request->operand_count; i++) {
            fputs(i ? "\n" : "", stdout);
            if (explain(context, stages, request->operands[i]) != EXIT_DONE)
                return EXIT_USAGE;
        }
    }
    return EXIT_DONE;
}
