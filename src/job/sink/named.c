#include "job/sink/store.h"
#include "os/output.h"

static bool put(ip_store *store, int worker, const ip_input *input, int number, const ip_encoded *file,
                ip_record *record, ip_error *error) {
    (void)worker, (void)number, (void)record;
    const ip_job_options *options = store->setup->options;
    ip_output output;
    bool saved = ip_output_open(&output, store->setup->output, options->standard_output, error) &&
                 ((ip_write_parts(output.descriptor, (ip_bytes[]){file->head, file->body, file->tail}, 3) &&
                   ip_pass_on_date(options, input, output.descriptor)) ||
                  ip_fail_writing(error, output.path)) &&
                 ip_output_commit(&output, options->sync, error);
    ip_output_close(&output);
    return saved;
}

const ip_store_kind ip_named_store = {.put = put};
