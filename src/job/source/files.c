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

bool ip_read_lone_stream(const ip_job_options *options, ip_inputs *inputs, ip_error *error) {
    return inputs->count == 0 || inputs->several || inputs->items->type != IP_INPUT_STREAM ||
           inputs->items->action == IP_ACTION_RESUMED ||
           ip_read_stream(options, stream_of(inputs->items), IP_ERROR_USAGE, &inputs->stream, error);
}

bool ip_file_source_open(ip_file_source *source, const ip_job_options *options, ip_inputs *inputs, size_t first,
                         size_t end, ip_error *error) {
    *source = (ip_file_source){options, inputs, calloc(end - first + 1, sizeof *source->numbers)};
    if (!source->numbers)
        return ip_fail_memory(error);
    size_t by_format[UINT8_MAX + 1] = {0};
    for (size_t i = first; i < end; i++) {
        if (inputs->items[i].action == IP_ACTION_RESUMED)
            continue;
        source->numbers[source->count++] = (uint32_t)i;
        by_format[inputs->items[i].format]++;
    }
    source->ahead = (ip_read_ahead){source->count, path_to_read, source};
    source->usual_format = ip_usual_format(by_format, source->count);
    return true;
}

static void open_stream(ip_file_source *source, const ip_input *input, ip_ticket *ticket) {
    ip_text text = source->inputs->stream;
    if (text.data)
        source->inputs->stream = (ip_text){0};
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

static void open_input(void *user, ip_ticket *ticket) {
    ip_file_source *source = user;
    ip_work *work = &ticket->work;
    ip_input *input = ip_input_of(source, work->index);
    ip_read_ahead_follow(&source->ahead, work->index);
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
    *source = (ip_file_source){0};
}
