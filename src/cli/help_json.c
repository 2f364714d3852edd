#include "cli/help.h"
#include "cli/options.h"

#include <stdio.h>

// Every string here is the program's own, and valid UTF-8.
static void print_string(const char *before, const char *text) {
    printf("%s%s", before, text ? "\"" : "null");
    for (; text && *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            printf("\\u%04x", *text);
        else
            putchar(*text);
    }
    fputs(text ? "\"" : "", stdout);
}

static void print_flag(const char *before, bool flag) {
    printf("%s%s", before, flag ? "true" : "false");
}

static void print_option(const cli_option *option) {
    print_string("{\"name\":", option->name);
    print_string(",\"letter\":", option->letter ? (char[]){option->letter, '\0'} : NULL);
    print_string(",\"value\":", option->value);
    print_string(",\"heading\":", option->heading);
    print_string(",\"help\":", option->help);
    putchar('}');
}

static void print_parameter(const imgpipe_parameter *parameter) {
    print_string("{\"name\":", parameter->name);
    print_string(",\"summary\":", parameter->summary);
    print_string(",\"accepts\":", parameter->accepts);
    print_string(",\"default\":", parameter->fallback);
    print_flag(",\"required\":", parameter->required);
    print_flag(",\"positional\":", parameter->positional);
    putchar('}');
}

static void print_stage(const imgpipe_stage *stage) {
    print_string("{\"name\":", stage->name);
    print_string(",\"summary\":", stage->summary);
    print_string(",\"description\":", stage->description);
    print_string(",\"pattern\":", stage->pattern);
    print_string(",\"equal_to\":", stage->equal_to);
    print_flag(",\"measures\":", stage->measures);
    fputs(",\"parameters\":[", stdout);
    for (int i = 0; stage->parameters[i]; i++) {
        fputs(i ? "," : "", stdout);
        print_parameter(stage->parameters[i]);
    }
    fputs("],\"examples\":[", stdout);
    for (int i = 0; stage->examples[i]; i++)
        print_string(i ? "," : "", stage->examples[i]);
    fputs("]}", stdout);
}

void print_help_json(const imgpipe_stage *const *stages) {
    print_string("{\"version\":", imgpipe_version());
    fputs(",\n\"options\":[", stdout);
    for (int i = 0; cli_options[i].name; i++) {
        fputs(i ? ",\n" : "\n", stdout);
        print_option(&cli_options[i]);
    }
    fputs("],\n\"stages\":[", stdout);
    for (int i = 0; stages[i]; i++) {
        fputs(i ? ",\n" : "\n", stdout);
        print_stage(stages[i]);
    }
    puts("]}");
}
