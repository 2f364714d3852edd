#include "job/setup/variants.h"

#include "os/files.h"

#include <strings.h>

// These are safe in a file's name on any system, and in a URL.
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.@"

static bool read_name(ip_variants *variants, const char *text, ip_error *error) {
    size_t length = strspn(text, NAME_CHARACTERS);
    if (text[length] != '=' || length == 0 || length > IP_LONGEST_VARIANT_NAME)
        return ip_fail(error, IP_ERROR_USAGE,
                       "a variant is NAME=STAGES, as in small=resize:width=400, with up to %d letters, digits and "
                       "-_.@ for a name; '%s' is not",
                       IP_LONGEST_VARIANT_NAME, ip_shown(text).text);
    char *name = variants->names[variants->count];
    *(char *)mempcpy(name, text, length) = '\0';
    for (int i = 0; i < variants->count; i++)
        if (strcasecmp(variants->names[i], name) == 0)
            return ip_fail(error, IP_ERROR_USAGE, "two variants are called %s%s", name,
                           strcmp(variants->names[i], name) != 0 ? ", but for letter case" : "");
    return true;
}

static bool read_variant(ip_variants *variants, const ip_pipeline *shared, const char *text, ip_error *error) {
    if (!read_name(variants, text, error))
        return false;
    const char *name = variants->names[variants->count];
    const ip_pipeline *pipeline = ip_pipeline_join(shared, text + strlen(name) + 1, error);
    if (!pipeline) {
        ip_prefix_error(error, "in the variant %s: ", name);
        return false;
    }
    variants->items[variants->count++] = (ip_variant){name, pipeline};
    return pipeline->report_count == shared->report_count ||
           ip_fail(error, IP_ERROR_USAGE, "the variant %s cannot measure, since an input has one row; move %s to -p",
                   name, pipeline->reports[shared->report_count]->stage->name);
}

bool ip_variants_read(ip_variants *variants, ip_job_options *options, ip_error *error) {
    ip_recipe *recipe = &options->recipe;
    if (options->variant_count > (size_t)(IP_MAX_OUTPUTS / ip_max(recipe->format_count, 1)))
        return ip_fail(error, IP_ERROR_USAGE, "an input can have at most %d outputs, which are variants times formats",
                       IP_MAX_OUTPUTS);
    for (size_t i = 0; i < options->variant_count; i++)
        if (!read_variant(variants, recipe->pipeline, options->variants[i], error))
            return false;
    recipe->variants = variants->items;
    recipe->variant_count = variants->count;
    return true;
}

void ip_variants_free(ip_variants *variants) {
    for (int i = 0; i < variants->count; i++)
        ip_pipeline_free((ip_pipeline *)variants->items[i].pipeline);
    variants->count = 0;
}
