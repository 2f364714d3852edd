#include "job/sink/store/store.h"
#include "os/output.h"
#include "os/spelling.h"

#include <fcntl.h>
#include <stdio.h>

static bool save(const ip_job_options *options, const ip_input *input, const char *path, ip_payload bytes,
                 ip_error *error) {
    ip_output output;
    bool saved = ip_output_open(&output, path, options->standard_output, error) &&
                 ((ip_payload_write(&bytes, output.descriptor) && ip_pass_on_date(options, input, output.descriptor)) ||
                  ip_fail_writing(error, output.path)) &&
                 ip_output_commit(&output, options->sync, error);
    ip_output_close(&output);
    return saved;
}

typedef struct page_path {
    char text[PATH_MAX + IP_PAGE_IN_NAME];
} page_path;

static page_path path_of(const ip_setup *setup, const ip_record *page) {
    page_path path;
    snprintf(path.text, PATH_MAX, "%s", setup->output);
    ip_name_page(setup, path.text, page->page);
    return path;
}

// The user has not typed these names, so they are not replaced unasked.
static bool check_pages(const ip_setup *setup, const ip_input *input, const ip_record *record, ip_error *error) {
    if (setup->target == IP_TARGET_STREAM)
        return ip_fail(error, IP_ERROR_INPUT, "a %s holds one page, not %d; ask for one, or use -f tiff, webp or npy",
                       ip_format_name(setup->format), record->page_count);
    for (ip_output_file file = {0}; ip_next_output_file(record, &file);) {
        page_path path = path_of(setup, file.page);
        if (ip_is_same_file(path.text, input->path))
            return ip_fail(error, IP_ERROR_INPUT, "its page %d would replace it; choose another name", file.page->page);
        if (!setup->options->overwrite && ip_name_is_taken(AT_FDCWD, path.text))
            return ip_fail(error, IP_ERROR_INPUT, "%s exists already; --overwrite replaces it",
                           ip_shown(path.text).text);
    }
    return true;
}

static bool put(ip_store *store, int worker, const ip_input *input, int number, const ip_payload *bytes,
                ip_record *record, ip_error *error) {
    (void)worker, (void)number;
    const ip_setup *setup = store->setup;
    if (!record->numbered)
        return save(setup->options, input, setup->output, *bytes, error);
    bool good = check_pages(setup, input, record, error);
    for (ip_output_file file = {0}; good && ip_next_output_file(record, &file);)
        good = save(setup->options, input, path_of(setup, file.page).text,
                    ip_payload_slice(bytes, file.offset, file.page->output_size), error);
    return good;
}

const ip_store_kind ip_named_store = {.put = put};
