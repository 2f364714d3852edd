#include "api/options.h"

#include "api/encoding.h"
#include "api/values.h"
#include "os/machine.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 1024, LARGEST_STRUCT = 4096, BYTES_WORTH_A_THREAD = 256 << 10 };

bool ip_api_copy_sized(void *known, size_t known_size, const void *given, const char *type, ip_error *error) {
    memset(known, 0, known_size);
    if (!given)
        return true;
    size_t size = *(const size_t *)given;
    if (size < sizeof size || size > LARGEST_STRUCT || size % sizeof size)
        return ip_fail(error, IP_ERROR_USAGE, "struct_size must be sizeof(%s)", type);
    for (size_t i = known_size; i < size; i++)
        if (((const uint8_t *)given)[i])
            return ip_fail(error, IP_ERROR_USAGE, "this %s needs a later libimgpipe than " IMGPIPE_VERSION, type);
    memcpy(known, given, ip_min_size(size, known_size));
    return true;
}

bool ip_api_read_job_options(const imgpipe_options *given, const imgpipe_pipeline *pipeline, ip_api_settings *settings,
                             ip_error *error) {
    imgpipe_options options;
    if (!ip_api_copy_sized(&options, sizeof options, given, "imgpipe_options", error) ||
        !ip_api_check_range("threads", options.threads, MOST_THREADS, error))
        return false;
    *settings = (ip_api_settings){ip_default_recipe(ip_api_pipeline(pipeline)), options.threads, options.to_srgb};
    ip_recipe *recipe = &settings->recipe;
    recipe->keep_orientation = options.keep_orientation;
    recipe->seed = options.seed;
    recipe->palette_indices = options.palette_indices;
    recipe->keep_depth = options.keep_depth;
    recipe->background_was_given = options.background != NULL;
    if (options.max_pixels)
        recipe->max_pixels = options.max_pixels;
    if (options.background && !ip_parse_color(options.background, &recipe->background))
        return ip_api_fail_value("background", options.background, IP_COLOR_FORMS, NULL, error);
    return ip_isa_choose(&recipe->isa, error) && ip_api_read_encoding(&options, recipe, error);
}

bool ip_api_read_options(const imgpipe_options *options, const imgpipe_pipeline *pipeline, ip_api_settings *settings,
                         ip_error *error) {
    return ip_api_read_job_options(options, pipeline, settings, error) &&
           (!settings->recipe.format_count || ip_fail(error, IP_ERROR_USAGE, "only a job writes several formats"));
}

int ip_api_threads_for(const ip_api_settings *settings, ip_shape shape) {
    if (settings->threads)
        return settings->threads;
    size_t worthwhile = ip_image_bytes(shape) / BYTES_WORTH_A_THREAD;
    return worthwhile < 2 ? 1 : (int)ip_min_size(worthwhile, (size_t)ip_default_threads());
}

static bool read_gpu_list(const char *list, ip_device_choice *choice) {
    while (isdigit((unsigned char)*list) && choice->gpu_count < IP_MAX_GPUS) {
        char *end;
        long number = strtol(list, &end, 10);
        if (number > INT16_MAX)
            return false;
        choice->gpus[choice->gpu_count++] = (int)number;
        if (*end != ',')
            return !*end;
        list = end + 1;
    }
    return false;
}

bool ip_api_read_device(const char *text, ip_device_choice *choice, ip_error *error) {
    static const char *const names[] = {
        [IP_DEVICE_AUTO] = "auto", [IP_DEVICE_CPU] = "cpu", [IP_DEVICE_GPU] = "gpu", NULL};
    *choice = (ip_device_choice){.mode = IP_DEVICE_AUTO, .local_rank = -1};
    if (!text)
        return true;
    for (choice->mode = IP_DEVICE_AUTO; names[choice->mode]; choice->mode++)
        if (strcmp(text, names[choice->mode]) == 0)
            return true;
    choice->mode = IP_DEVICE_GPU;
    bool listed = ip_starts_with(text, "gpu:");
    if (listed && read_gpu_list(text + 4, choice))
        return true;
    const char *meant = listed ? NULL : ip_starts_with(text, "cuda") ? "gpu" : imgpipe_suggest(text, names);
    return ip_api_fail_value("device", text, "auto, cpu, gpu or a list such as gpu:0,2", meant, error);
}
