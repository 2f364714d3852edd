#include "job/source/inputs.h"

#include "core/index.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_BLOCK = 60 << 10, FEW_TO_SORT = 12 };

static char *copy_name(ip_inputs *inputs, const char *name) {
    size_t size = strlen(name) + 1;
    if (size > inputs->spare_size) {
        size_t block = ip_max_size(size, NAME_BLOCK);
        inputs->spare = ip_arena_take(&inputs->names, block);
        inputs->spare_size = inputs->spare ? block : 0;
    }
    if (!inputs->spare)
        return NULL;
    char *copy = memcpy(inputs->spare, name, size);
    inputs->spare += size;
    inputs->spare_size -= size;
    return copy;
}

// Without empty and "." parts, so that one file has one spelling.
static const char *tidy_relative(ip_inputs *inputs, const char *path) {
    while (path[0] == '/' || (path[0] == '.' && path[1] == '/'))
        path++;
    if (!strchr(path, '/') || (!strstr(path, "//") && !strstr(path, "/./")))
        return path;
    char *tidy = copy_name(inputs, path), *end = tidy;
    if (!tidy)
        return NULL;
    for (const char *at = path; *at; at++) {
        bool starts_part = end > tidy && end[-1] == '/';
        if (!starts_part || !(at[0] == '/' || (at[0] == '.' && at[1] == '/')))
            *end++ = *at;
    }
    *end = '\0';
    return tidy;
}

static bool make_room(ip_inputs *inputs) {
    if (inputs->count < inputs->capacity)
        return true;
    if (inputs->on_growth && !inputs->on_growth(inputs->user, inputs))
        inputs->on_growth = NULL;
    size_t capacity = ip_max_size(2 * inputs->capacity, 64);
    ip_input *items = capacity <= INT32_MAX ? realloc(inputs->items, capacity * sizeof *items) : NULL;
    if (items) {
        inputs->items = items;
        inputs->capacity = capacity;
    }
    return items != NULL;
}

ip_input *ip_inputs_add(ip_inputs *inputs, const char *path, size_t relative_start, ip_input_type type,
                        ip_error *error) {
    const char *copy = make_room(inputs) ? copy_name(inputs, path) : NULL;
    const char *relative = copy ? tidy_relative(inputs, copy + relative_start) : NULL;
    if (!relative) {
        (void)ip_fail_memory(error);
        return NULL;
    }
    ip_input *input = &inputs->items[inputs->count++];
    *input = (ip_input){.path = copy, .relative = relative, .type = type, .format = ip_format_of_path(copy)};
    return input;
}

static void swap(ip_input *a, ip_input *b) {
    ip_input held = *a;
    *a = *b;
    *b = held;
}

static int compare_relative(const void *a, const void *b) {
    return strcmp(((const ip_input *)a)->relative, ((const ip_input *)b)->relative);
}

static bool comes_before(const ip_input *a, const ip_input *b, size_t depth) {
    int order = strcmp(a->path + depth, b->path + depth);
    return (order ? order : compare_relative(a, b)) < 0;
}

static size_t shared_length(const ip_input *items, size_t count, size_t depth) {
    size_t end = depth + strlen(items[0].path + depth);
    for (size_t i = 1; i < count && end > depth; i++) {
        size_t same = depth;
        while (same < end && items[i].path[same] == items[0].path[same])
            same++;
        end = same;
    }
    return end;
}

// A three-way radix quicksort of paths that agree in their first `depth` bytes. It never compares a folder's name
// twice, which makes it several times as fast as qsort.
static void sort_paths(ip_input *items, size_t count, size_t depth) { // NOLINT(misc-no-recursion)
    while (count > FEW_TO_SORT) {
        depth = shared_length(items, count, depth);
        uint8_t pivot = (uint8_t)items[count / 2].path[depth];
        size_t below = 0, above = count;
        for (size_t i = 0; i < above;) {
            uint8_t byte = (uint8_t)items[i].path[depth];
            if (byte < pivot)
                swap(&items[below++], &items[i++]);
            else if (byte > pivot)
                swap(&items[i], &items[--above]);
            else
                i++;
        }
        sort_paths(items, below, depth);
        sort_paths(items + above, count - above, depth);
        items += below;
        count = above - below;
        if (pivot == 0) {
            qsort(items, count, sizeof *items, compare_relative);
            return;
        }
        depth++;
    }
    for (size_t i = 1; i < count; i++)
        for (size_t j = i; j > 0 && comes_before(&items[j], &items[j - 1], depth); j--)
            swap(&items[j], &items[j - 1]);
}

void ip_inputs_sort(ip_inputs *inputs, size_t first) {
    if (first < inputs->count)
        sort_paths(inputs->items + first, inputs->count - first, 0);
}

static bool is_same_input(const ip_input *a, const ip_input *b, bool by_output) {
    return strcmp(a->path, b->path) == 0 && (!by_output || compare_relative(a, b) == 0);
}

bool ip_inputs_mark_repeats(ip_inputs *inputs, bool sorted, bool by_output, ip_error *error) {
    ip_input *items = inputs->items;
    if (sorted) {
        for (size_t i = 1; i < inputs->count; i++)
            items[i].repeated = is_same_input(&items[i], &items[i - 1], by_output);
        return true;
    }
    ip_index seen;
    if (!ip_index_create(&seen, inputs->count, error))
        return false;
    for (size_t i = 0; i < inputs->count; i++) {
        uint64_t hash = ip_hash_name(items[i].path);
        for (size_t probe = 0, earlier; !items[i].repeated && ip_index_next(&seen, hash, &probe, &earlier);)
            items[i].repeated = is_same_input(&items[i], &items[earlier], by_output);
        if (!items[i].repeated)
            ip_index_add(&seen, hash, i);
    }
    ip_index_free(&seen);
    return true;
}

void ip_inputs_remove_omitted(ip_inputs *inputs) {
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].action != IP_ACTION_OMIT)
            inputs->items[kept++] = inputs->items[i];
    inputs->count = kept;
}

void ip_inputs_free(ip_inputs *inputs) {
    free(inputs->items);
    ip_arena_free(&inputs->names);
    ip_text_free(&inputs->stream);
    *inputs = (ip_inputs){0};
}

ip_format ip_usual_format(const size_t by_format[UINT8_MAX + 1], size_t count) {
    for (int format = 0; format <= UINT8_MAX; format++)
        if (2 * by_format[format] > count)
            return (ip_format)format;
    return IP_FORMAT_NONE;
}

bool ip_has_image_suffix(const char *name) {
    ip_format format = ip_format_of_path(name);
    return format != IP_FORMAT_NONE && format != IP_FORMAT_NPY;
}
