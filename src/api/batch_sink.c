#include "api/batch_sink.h"

#include "api/image.h"
#include "core/describe.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct ip_batch_slot {
    imgpipe_result result;
    void *bytes; // what the result points at
    char *text, *drawn;
    bool from_pixels;
} slot;

static bool into_tensor(const ip_batch_sink *sink) {
    return sink->delivery == IMGPIPE_INTO_HOST_TENSOR || sink->delivery == IMGPIPE_INTO_GPU_TENSOR;
}

static bool open_tensor(ip_batch_sink *sink, const imgpipe_request *request, int gpu, ip_error *error) {
    if (!request->tensor)
        return ip_fail(error, IP_ERROR_USAGE, "this delivery needs a tensor");
    if (!ip_api_view(request->tensor, &sink->tensor, error))
        return false;
    if (sink->tensor.stride != (size_t)ip_row_bytes(sink->tensor.shape))
        return ip_fail(error, IP_ERROR_USAGE, "a tensor's rows must touch");
    if (sink->delivery == IMGPIPE_INTO_HOST_TENSOR)
        return true;
    if (gpu < 0)
        return ip_fail(error, IP_ERROR_USAGE, "this engine has no GPU; imgpipe_engine_gpu tells");
    sink->on_gpu = ip_gpu_tensor_open(gpu, sink->tensor.pixels, sink->tensor.shape, request->stream, error);
    return sink->on_gpu != NULL;
}

bool ip_batch_sink_open(ip_batch_sink *sink, const imgpipe_request *request, const ip_recipe *recipe, int gpu,
                        ip_error *error) {
    *sink = (ip_batch_sink){recipe, request->delivery, .slots = calloc(request->count + 1, sizeof(slot))};
    if (!sink->slots)
        return ip_fail_memory(error);
    sem_init(&sink->all_delivered, 0, 0);
    sink->count = request->count;
    for (size_t i = 0; request->images && i < sink->count; i++)
        sink->slots[i].from_pixels = request->images[i] != NULL;
    return !into_tensor(sink) || open_tensor(sink, request, gpu, error);
}

static bool check_fit(const ip_batch_sink *sink, ip_shape shape, ip_error *error) {
    if (!into_tensor(sink) || ip_same_shape(shape, sink->tensor.shape))
        return true;
    ip_text text = {0};
    ip_text_add(&text, "the result is ");
    ip_describe_shape(shape, &text);
    ip_text_add(&text, ", but the tensor's entries are ");
    ip_describe_shape(sink->tensor.shape, &text);
    ip_set_error(error, IP_ERROR_INPUT, "%s", ip_text_string(&text));
    ip_text_free(&text);
    return false;
}

static bool keep_bytes(const ip_batch_sink *sink, const ip_work *work, uint8_t *entry, slot *kept, ip_error *error) {
    size_t size = ip_encoded_size(&work->output);
    uint8_t *target = entry ? entry : (kept->bytes = malloc(size));
    if (!target)
        return ip_fail_memory(error);
    if (!sink->on_gpu)
        ip_api_join(&work->output, target);
    bool file = sink->delivery == IMGPIPE_AS_FILES;
    kept->result.image =
        ip_api_describe(&(ip_image){file ? NULL : target, (size_t)ip_row_bytes(work->shape), work->shape});
    kept->result.file = file ? target : NULL;
    kept->result.file_size = file ? size : 0;
    return true;
}

static bool keep_measurements(const ip_batch_sink *sink, const ip_work *work, slot *kept, ip_error *error) {
    ip_text json = {0};
    if (sink->recipe->pipeline->report_count > 0)
        ip_api_write_measurements(sink->recipe->pipeline, work->measurements, &json);
    kept->result.measurements = kept->text = json.data;
    return !json.failed || ip_fail_memory(error);
}

static bool describe(const ip_batch_sink *sink, const ip_work *work, slot *kept, ip_error *error) {
    const ip_geometry *moved = &work->geometry;
    kept->drawn = work->drawn ? strdup(work->drawn) : NULL;
    kept->result = (imgpipe_result){
        .notes = work->header.notes,
        .decoded = (imgpipe_place)work->ran.decode,
        .processed = (imgpipe_place)work->ran.stages,
        .encoded = sink->delivery == IMGPIPE_AS_FILES ? (imgpipe_place)work->ran.encode : IMGPIPE_NOWHERE,
        .drawn = kept->drawn,
        .geometry = {moved->a, moved->b, moved->c, moved->d, moved->e, moved->f},
        .source_format = kept->from_pixels ? NULL : ip_format_name(work->header.format),
        .source_width = work->upright_width,
        .source_height = work->upright_height,
        .orientation = sink->recipe->keep_orientation ? 1 : work->header.metadata.orientation,
    };
    return !work->drawn || kept->drawn || ip_fail_memory(error);
}

static bool keep(const ip_batch_sink *sink, const ip_work *work, ip_error *error) {
    slot *kept = &sink->slots[work->index];
    size_t entry_size = into_tensor(sink) ? ip_dense_bytes(sink->tensor.shape) : 0;
    uint8_t *entry = entry_size ? sink->tensor.pixels + work->index * entry_size : NULL;
    ip_error misfit;
    const ip_error *failure = work->error.kind ? &work->error : check_fit(sink, work->shape, &misfit) ? NULL : &misfit;
    if (!failure)
        return describe(sink, work, kept, error) && keep_bytes(sink, work, entry, kept, error) &&
               keep_measurements(sink, work, kept, error);
    if (entry && !sink->on_gpu)
        memset(entry, 0, entry_size);
    kept->result = (imgpipe_result){ip_api_status_of(failure->kind), kept->text = strdup(failure->message)};
    if (failure == &misfit)
        kept->result.image = ip_api_describe_shape(work->shape);
    return kept->text || ip_fail_memory(error);
}

static bool deliver(void *user, int worker, const ip_work *work, ip_error *error) {
    (void)worker;
    ip_batch_sink *sink = user;
    bool kept = keep(sink, work, error);
    if (++sink->delivered == sink->count)
        sem_post(&sink->all_delivered);
    return kept;
}

bool ip_batch_sink_wait(ip_batch_sink *sink, int milliseconds) {
    enum { NANOSECONDS = 1000 * 1000 * 1000 };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now); // glibc 2.28 waits by no other clock
    int64_t end = now.tv_nsec + (int64_t)ip_max(milliseconds, 0) * (NANOSECONDS / 1000);
    if (sink->delivered < sink->count)
        sem_timedwait(&sink->all_delivered, &(struct timespec){now.tv_sec + end / NANOSECONDS, end % NANOSECONDS});
    return sink->delivered == sink->count;
}

size_t imgpipe_result_stride(void) {
    return sizeof(slot);
}

ip_sink ip_batch_sink_for_engine(ip_batch_sink *sink) {
    return (ip_sink){deliver, sink, sink->on_gpu};
}

const imgpipe_result *ip_batch_sink_result(const ip_batch_sink *sink, size_t index) {
    return index < sink->count ? &sink->slots[index].result : NULL;
}

void ip_batch_sink_close(ip_batch_sink *sink) {
    ip_gpu_tensor_close(sink->on_gpu);
    for (size_t i = 0; i < sink->count; i++) {
        free(sink->slots[i].bytes);
        free(sink->slots[i].text);
        free(sink->slots[i].drawn);
    }
    if (sink->slots)
        sem_destroy(&sink->all_delivered);
    free(sink->slots);
    *sink = (ip_batch_sink){0};
}
