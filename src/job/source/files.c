#include "job/source/files.h"

#include "job/source/stream.h"
#include "os/files.h"

#include <stdlib.h>

static ip_stream stream_of(const ip_input *input) {
    return (ip_stream){input->path, SIZE_MAX, true, input->format};
}

static const char *path_to_read(const void *user, size_t ticket) {
    const ip_input *input = ip_input_of(user, ticket);
    return input->type == IP_INPUT_STREAM ? NULL : input->path;
}

bool ip_file_source_open(ip_file_source *source, const ip_job_options *options, ip_inputs *inputs,
                         const char *output_name, ip_error *error) {
    *source = (ip_file_source){options, inputs, output_name, calloc(inputs->count + 1, sizeof *source->numbers)};
    if (!source->numbers)
        return ip_fail_memory(error);
    size_t by_format[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        if (inputs->items[i].action == IP_ACTION_RESUMED)
            continue;
        source->numbers[source->count++] = (uint32_t)i;
        by_format[inputs->items[i].format]++;
    }
    source->ahead = (ip_read_ahead){source->count, path_to_read, source};
    for (size_t format = 0; format < IP_COUNT_OF(by_format); format++)
        if (2 * by_format[format] > source->count)
            source->usual_format = (ip_format)format;
    return source->count == 0 || inputs->several || inputs->items->type != IP_INPUT_STREAM ||
           ip_read_stream(options, stream_of(inputs->items), IP_ERROR_USAGE, &source->lone_stream, error);
}

static void open_stream(ip_file_source *source, const ip_input *input, ip_ticket *ticket) {
    ip_text text = source->lone_stream;
    if (text.data)
        source->lone_stream = (ip_text){0};
    else if (!ip_read_stream(source->options, stream_of(input), IP_ERROR_INPUT, &text, &ticket->work.error))
        ip_text_free(&text);
    ticket->item.memory = (const uint8_t *)text.data;
    ticket->item.size = text.length;
}

static void open_file(ip_input *input, ip_ticket *ticket) {
    struct stat status;
    ticket->item.descriptor = ip_open_regular(input->path, &status, &ticket->work.error);
    if (ticket->item.descriptor < 0)
        return;
    ticket->item.size = (size_t)status.st_size;
    if (input->action != IP_ACTION_REPLACE_INPUT)
        input->modified = ip_modified_at(&status);
}

static const char *output_suffix(const ip_file_source *source, const ip_input *input) {
    const char *name = source->output_name ? source->output_name : input->renamed ? "" : input->relative;
    const char *dot = strrchr(ip_base_name(name), '.');
    return dot ? dot + 1 : NULL;
}

static void open_input(void *user, ip_ticket *ticket) {
    ip_file_source *source = user;
    ip_work *work = &ticket->work;
    ip_input *input = ip_input_of(source, work->index);
    ip_read_ahead_follow(&source->ahead, work->index);
    work->named_format = input->format;
    work->output_format = input->output_format;
    work->output_suffix = output_suffix(source, input);
    work->replaces_input = input->action == IP_ACTION_REPLACE_INPUT;
    if (input->action == IP_ACTION_IN_DOUBT)
        ip_set_error(&work->error, IP_ERROR_INPUT,
                     "it changed after an earlier run worked on it in place, so it may be processed already; it is "
                     "left as it is");
    else if (input->problem)
        ip_explain_unopened(input->path, input->problem, &work->error);
    else if (input->type == IP_INPUT_STREAM)
        open_stream(source, input, ticket);
    else
        open_file(input, ticket);
}

static void close_input(void *user, ip_item *item) {
    (void)user;
    ip_close(&item->descriptor);
    free((void *)item->memory);
}

ip_source ip_file_source_for_engine(ip_file_source *source) {
    return (ip_source){open_input, close_input, source};
}

void ip_file_source_close(ip_file_source *source) {
    ip_read_ahead_end(&source->ahead);
    free(source->numbers);
    ip_text_free(&source->lone_stream);
    *source = (ip_file_source){0};
}
