#include "engine/worker.h"

#include "core/clock.h"
#include "cpu/process.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool fail_reading(ip_work *work) {
    return ip_fail(&work->error, IP_ERROR_INPUT, "cannot read: %s", strerror(errno));
}

static bool read_file(ip_worker *self, const ip_opened_input *file, ip_work *work) {
    uint8_t *bytes = self->lane ? ip_lane_room(self->lane, file->size) : NULL;
    bytes = bytes ? bytes : ip_arena_take(&self->shop.inputs, file->size);
    if (!bytes)
        return ip_fail_memory(&work->error);
    double start = ip_now();
    size_t size = 0;
    while (size < file->size) {
        ssize_t got = pread(file->descriptor, bytes + size, file->size - size, (off_t)size);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return fail_reading(work);
        size += got > 0 ? (size_t)got : 0;
    }
    ip_timings_add(&self->shop.timings, "read", false, ip_now() - start);
    work->input = (ip_bytes){bytes, size};
    return true;
}

static size_t memory_with(const ip_worker *self, size_t for_image) {
    return ip_arena_footprint(ip_arena_used(&self->shop.inputs)) + ip_arena_footprint(for_image);
}

static bool hold_memory(ip_worker *self, size_t for_image) {
    self->largest_image = ip_max_size(self->largest_image, for_image);
    return ip_budget_try(&self->crew->budget, &self->held, memory_with(self, self->largest_image));
}

bool ip_worker_load(ip_worker *self, ip_opened_input *file, ip_work *work) {
    *work = file->request;
    if (work->error.kind)
        return true;
    if (!hold_memory(self, file->size))
        return false;
    if ((file->descriptor >= 0 && !read_file(self, file, work)) || !ip_work_read_header(&self->shop, work))
        return true;
    // A plan that fails now may still succeed on what the decoder finds, so that is left to the executors.
    const ip_cached_plan *cached = ip_work_plan(&self->shop, work);
    ip_plan no_steps = {work->header.shape, work->header.shape, NULL, 0};
    work->error.kind = IP_ERROR_NONE;
    size_t memory = ip_cpu_process_memory(&self->shop, work, cached ? &cached->plan : &no_steps);
    file->memory = ip_max_size(file->memory, memory_with(self, memory));
    return hold_memory(self, memory);
}
