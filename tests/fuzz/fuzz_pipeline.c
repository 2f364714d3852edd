// Pipeline text: parsed, spelled out, and planned for several shapes.
#include "fuzz/fuzz.h"

#include "work/recipe.h"

#include <string.h>

static void plan(const ip_pipeline *pipeline, ip_plan_key key) {
    ip_recipe recipe = ip_default_recipe(pipeline);
    recipe.max_pixels = 1 << 16;
    ip_arena arena = {0};
    ip_error error = {0};
    ip_plan planned;
    if (ip_recipe_plan(&recipe, key, &arena, &planned, &error)) {
        ip_text description = {0};
        ip_plan_describe(&planned, &description);
        ip_text_free(&description);
        require(ip_check_size(planned.target.width, planned.target.height, recipe.max_pixels, &error));
    } else {
        require(error.kind != IP_ERROR_NONE && error.message[0]);
    }
    ip_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const ip_plan_key KEYS[] = {{{1, 1, 1}, 1, false}, {{37, 23, 3}, 6, false}, {{2, 300, 4}, 3, true}};
    char *text = strndup((const char *)data, size);
    ip_error error = {0};
    // `overlay` would open whatever file the fuzzer names.
    ip_pipeline *pipeline = NULL;
    if (!strstr(text, "overlay")) {
        pipeline = ip_pipeline_parse(text, &error);
        require(pipeline || (error.message[0] && !strchr(error.message, '\x1b')));
    }
    if (pipeline) {
        ip_text spelled = {0};
        ip_pipeline_spell_out(pipeline, &spelled);
        ip_text_free(&spelled);
        for (size_t i = 0; i < IP_COUNT_OF(KEYS); i++)
            plan(pipeline, KEYS[i]);
        ip_pipeline_free(pipeline);
    }
    free(text);
    return 0;
}
