// The shapes of a batch's results, before any pixel is decoded.
#include "api/batch_source.h"
#include "api/engine.h"
#include "api/image.h"
#include "api/options.h"

static void predict_each(ip_batch_source *source, size_t count, imgpipe_image *shapes) {
    ip_workshop shop = ip_workshop_for(source->recipe);
    for (size_t i = 0; i < count; i++) {
        ip_work work = {.index = i};
        const ip_cached_plan *cached =
            ip_batch_source_read_header(source, &shop, &work) ? ip_work_plan(&shop, &work) : NULL;
        const ip_plan *last = cached ? &cached->plan : NULL;
        while (last && last->branches)
            last = last->branches;
        shapes[i] = last && !last->failure ? ip_api_describe_shape(last->target) : (imgpipe_image){0};
        ip_workshop_reset(&shop);
        ip_plan_cache_trim(&shop.plans);
    }
    ip_workshop_free(&shop);
}

static bool predict(const imgpipe_engine *engine, const imgpipe_request *given, imgpipe_image *shapes,
                    ip_error *error) {
    imgpipe_request request;
    ip_batch_source source = {0};
    bool opened = ip_api_copy_sized(&request, sizeof request, given, "imgpipe_request", error) &&
                  ip_batch_source_open(&source, &request, &engine->recipe, IP_FORMAT_SAMPLES, error);
    if (opened)
        predict_each(&source, request.count, shapes);
    ip_arena_free(&source.arena);
    return opened;
}

imgpipe_status imgpipe_predict_shapes(imgpipe_context *context, imgpipe_engine *engine, const imgpipe_request *request,
                                      imgpipe_image *shapes) {
    return IP_API_CALL(context, ip_api_require(context, engine) && ip_api_require(context, request) &&
                                    ip_api_require(context, shapes) &&
                                    predict(engine, request, shapes, &context->error));
}
