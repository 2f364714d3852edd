#include "job/setup/settings.h"

#include "os/digest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define PIPELINE_KEY "pipeline="
#define STAGE_FILE_KEY "stage-file="
#define VARIANT_KEY "variant="

// A job that lists its outputs starts so. Its text goes on with a section for each variant and each format.
#define LISTED "outputs=listed "
#define SECTION "\n+"

// Only those that are set, or the journals of releases without them would not resume.
static void describe_later_settings(const ip_job_options *options, ip_text *text) {
    if (options->recipe.seed)
        ip_text_format(text, "seed=%" PRIu64 " ", options->recipe.seed);
    if (options->recipe.palette_indices)
        ip_text_add(text, "palette=indices ");
    if (options->recipe.keep_depth)
        ip_text_add(text, "depth=keep ");
    ip_page_range pages = options->recipe.pages;
    if (pages.first == 1 && pages.last == IP_MAX_PAGES)
        ip_text_add(text, "pages=all ");
    else if (pages.first)
        ip_text_format(text, "pages=%d-%d ", pages.first, pages.last);
    if (options->recipe.encode.perceptual)
        ip_text_add(text, "tune=perceptual ");
    if (options->recipe.encode.optimize)
        ip_text_add(text, "optimize=1 ");
    if (options->recipe.encode.dpi)
        ip_text_format(text, "dpi=%d ", options->recipe.encode.dpi);
    if (options->keep_time)
        ip_text_add(text, "keep-time=1 ");
    if (options->pack)
        ip_text_format(text, "pack=%d ", options->pack);
    if (options->unpack)
        ip_text_add(text, "unpack=1 ");
    if (options->sidecars)
        ip_text_format(text, "sidecars=%s ", options->sidecars);
    if (options->dedupe)
        ip_text_format(text, "dedupe=%d %s", options->dedupe_distance, options->keep_order ? "keep-order=1 " : "");
}

// `format` is IP_FORMAT_NONE where each input decides.
static void describe_format(const ip_recipe *recipe, ip_format format, ip_text *text) {
    int quality = ip_recipe_quality(recipe, format);
    // Only for WebP does no -q differ from -q 90.
    if (!quality && format != IP_FORMAT_NONE && format != IP_FORMAT_WEBP)
        quality = IP_DEFAULT_QUALITY;
    ip_text_format(text, "format=%s quality=%d", format ? ip_format_name(format) : "default", quality);
    for (ip_format other = IP_FORMAT_PNG; !format && other < IP_FORMAT_UNREADABLE; other++)
        if (ip_recipe_quality(recipe, other) != quality)
            ip_text_format(text, ",%s=%d", ip_format_name(other), ip_recipe_quality(recipe, other));
    ip_text_add(text, recipe->encode.keep_quality && (!format || format == IP_FORMAT_JPEG) ? ",jpeg=keep " : " ");
}

// The stages from `first` on, after the digests of the files that they read.
static void describe_stages(const ip_pipeline *pipeline, int first, ip_text *text) {
    for (int i = first; i < pipeline->use_count; i++) {
        const char *path = ip_file_of_stage(&pipeline->uses[i]);
        uint64_t digest;
        if (path && ip_digest_file(AT_FDCWD, path, &digest))
            ip_text_format(text, STAGE_FILE_KEY "%016" PRIx64 " ", digest);
    }
    ip_text_add(text, PIPELINE_KEY);
    if (first < pipeline->use_count)
        ip_pipeline_spell_out(&(ip_pipeline){.uses = pipeline->uses + first, .use_count = pipeline->use_count - first},
                              text);
}

static void describe_outputs(const ip_recipe *recipe, ip_text *text) {
    for (int i = 0; i < recipe->variant_count; i++) {
        ip_text_format(text, SECTION VARIANT_KEY "%s ", recipe->variants[i].name);
        describe_stages(recipe->variants[i].pipeline, recipe->pipeline->use_count, text);
    }
    for (int i = 0; recipe->encode.format && i < ip_max(recipe->format_count, 1); i++) {
        ip_text_add(text, SECTION);
        describe_format(recipe, ip_recipe_format(recipe, i, recipe->encode.format), text);
    }
}

void ip_settings_describe(const ip_job_options *options, ip_text *text) {
    static const char *const subsamplings[] = {"420", "422", "444"};
    static const char *const policies[] = {"default", "none", "color", "all", "public"};
    const ip_recipe *recipe = &options->recipe;
    const ip_encode_options *encode = &recipe->encode;
    ip_color background = recipe->background;
    bool listed = ip_lists_outputs(options);
    ip_text_add(text, listed ? LISTED : "");
    if (listed && encode->format)
        ip_text_add(text, "format=LIST ");
    else
        describe_format(recipe, encode->format, text);
    ip_text_format(text,
                   "subsampling=%s progressive=%d lossless=%d png-level=%d metadata=%s "
                   "no-orient=%d background=#%02x%02x%02x%02x keep-suffix=%d ",
                   subsamplings[encode->subsampling], encode->progressive, encode->lossless, encode->png_level,
                   policies[recipe->metadata], recipe->keep_orientation, background.red, background.green,
                   background.blue, background.alpha, options->keep_suffix);
    describe_later_settings(options, text);
    describe_stages(recipe->pipeline, 0, text);
    if (listed)
        describe_outputs(recipe, text);
}

// A later release may spell out parameters that an earlier one did not have, so the pipeline is parsed again.
static bool sections_agree(const char *earlier, const char *current) {
    if (strcmp(earlier, current) == 0)
        return true;
    if (!strstr(current, PIPELINE_KEY))
        return false;
    size_t options_length = (size_t)(strstr(current, PIPELINE_KEY) - current) + strlen(PIPELINE_KEY);
    ip_error ignored;
    ip_pipeline *pipeline = strncmp(earlier, current, options_length) == 0
                                ? ip_pipeline_parse_for_depth(earlier + options_length, true, &ignored)
                                : NULL;
    if (!pipeline)
        return false;
    ip_text spelled = {0};
    ip_pipeline_spell_out(pipeline, &spelled);
    bool agree = !spelled.failed && strcmp(ip_text_string(&spelled), current + options_length) == 0;
    ip_text_free(&spelled);
    ip_pipeline_free(pipeline);
    return agree;
}

static char *copy_section(const char *start) {
    const char *end = strstr(start, SECTION);
    return strndup(start, end ? (size_t)(end - start) : strlen(start));
}

// Copies the first two sections that disagree, for the caller to free. A variant or a format that only one run has
// changes no bytes of the others.
static bool find_difference(const char *earlier, const char *current, char *sections[2]) {
    size_t length = strlen(earlier);
    for (const char *start = current; start; start = strstr(start + 1, SECTION)) {
        size_t skipped = start == current ? 0 : strlen(SECTION);
        const char *match = skipped ? memmem(earlier, length, start, strcspn(start, " ") + 1) : earlier;
        if (!match)
            continue;
        sections[0] = copy_section(match + skipped);
        sections[1] = copy_section(start + skipped);
        if (!sections[0] || !sections[1] || !sections_agree(sections[0], sections[1]))
            return true;
        free(sections[0]);
        free(sections[1]);
    }
    sections[0] = sections[1] = NULL;
    return false;
}

bool ip_settings_agree(const char *earlier, const char *current) {
    char *sections[2];
    bool differ = find_difference(earlier, current, sections);
    free(sections[0]);
    free(sections[1]);
    return !differ;
}

// `setting` is key=value, where the key is the option's name.
static void spell_as_option(const char *setting, char *text, size_t size) {
    int key_length = (int)strcspn(setting, "= ");
    const char *value = setting + key_length + (setting[key_length] == '=');
    bool counts = ip_starts_with(setting, "seed=") || ip_starts_with(setting, "pack=") ||
                  ip_starts_with(setting, "dedupe=") || ip_starts_with(setting, "dpi=");
    bool unset = (ip_starts_with(value, "0 ") && !counts) || ip_starts_with(value, "default ");
    bool flag = ip_starts_with(value, "1 ") && !counts && !ip_starts_with(setting, "quality=") &&
                !ip_starts_with(setting, "png-level=");
    int value_length = unset || flag ? 0 : (int)strcspn(value, " ");
    snprintf(text, size, "%s--%.*s%s%.*s", unset ? "no " : "", key_length, setting, value_length ? " " : "",
             value_length, value);
}

static void explain_section(const char *earlier, const char *current, char *text, size_t size) {
    size_t start = 0;
    for (size_t i = 0; earlier[i] && earlier[i] == current[i] && !ip_starts_with(earlier + start, PIPELINE_KEY); i++)
        start = earlier[i] == ' ' ? i + 1 : start;
    const char *setting = earlier + start, *pipeline = strstr(setting, PIPELINE_KEY);
    bool stage_file = ip_starts_with(setting, STAGE_FILE_KEY);
    int key_length = (int)strcspn(current + start, "=");
    char key[32];
    snprintf(key, sizeof key, "%.*s=", key_length, current + start);
    const char *counterpart = strstr(setting, key);
    if (pipeline && strcmp(key, STAGE_FILE_KEY) != 0 && (!counterpart || counterpart > pipeline))
        snprintf(text, size, "no --%.*s", key_length, key);
    else if (!pipeline || (!stage_file && setting != pipeline))
        spell_as_option(setting, text, size);
    else if (stage_file && strcmp(pipeline, strstr(current, PIPELINE_KEY)) == 0)
        snprintf(text, size, "another watermark under the same name");
    else if (ip_starts_with(earlier, VARIANT_KEY))
        snprintf(text, size, "--variant '%.*s=%s'", (int)(strcspn(earlier, " ") - strlen(VARIANT_KEY)),
                 earlier + strlen(VARIANT_KEY), pipeline + strlen(PIPELINE_KEY));
    else
        snprintf(text, size, pipeline[strlen(PIPELINE_KEY)] ? "-p '%s'" : "no -p", pipeline + strlen(PIPELINE_KEY));
}

void ip_settings_explain(const char *earlier, const char *current, char *text, size_t size) {
    char *sections[2];
    bool differ = find_difference(earlier, current, sections) && sections[0] && sections[1];
    if (ip_starts_with(earlier, LISTED) != ip_starts_with(current, LISTED))
        snprintf(text, size,
                 ip_starts_with(earlier, LISTED) ? "--variant or several formats" : "one output for each input");
    else if (differ)
        explain_section(sections[0], sections[1], text, size);
    free(sections[0]);
    free(sections[1]);
}
