#include "job/sink/store.h"
#include "os/output.h"

static bool put(ip_store *store, int worker, const ip_input *input, const ip_encoded *file, ip_record *record,
                ip_error *error) {
    (void)worker, (void)input, (void)record;
    const ip_job_options *options = store->setup->options;
    return ip_output_save(store->setup->output, options->standard_output,
                          (ip_bytes[]){file->head, file->body, file->tail}, 3, options->sync, error);
}

const ip_store_kind ip_named_store = {.put = put};
