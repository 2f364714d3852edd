// An operation is a pixel loop with a CPU and a GPU version. A stage plans itself as steps, each of which runs one
// operation with constants of its own. Several stages may share an operation.
#pragma once

#include "core/image.h"
#include "core/isa.h"
#include "core/text.h"

IP_BEGIN_C

// One step on one image, as an operation sees it. On the GPU every pointer in it is a device pointer.
typedef struct ip_task {
    ip_image source;
    ip_image target;       // never overlaps `source`; unused by a step that only measures
    const void *constants; // aligned to 16 bytes
    const void *asset;
    void *scratch;         // uninitialised
    uint64_t *measurement; // its own, zeroed before the first call; or, for IP_KIND_FROM_MEASUREMENT, the last one made
} ip_task;

// Computes rows [first, end) of the target, in every plane if it is planar; a measuring step adds those rows of the
// source to its measurement. Only the source rows that `reads` names exist, so reach rows through ip_row.
typedef void ip_cpu_rows(const ip_task *task, int first, int end);

// One operation on up to IP_MAX_BATCH images, which agree in source channels and in their step's `variant`.
typedef struct ip_launch {
    const ip_task *tasks;      // in device memory
    const ip_task *host_tasks; // the same records, readable by the launcher
    const struct ip_step *const *steps;
    int count;
    int multiprocessors;
    void *stream;
} ip_launch;

enum { IP_MAX_BATCH = 256 };

// Only enqueues: no allocation, no synchronisation, no default stream.
typedef void ip_gpu_launcher(const ip_launch *launch);

#ifdef IP_WITH_CUDA
#define IP_GPU(launcher) launcher
#else
#define IP_GPU(launcher) NULL
#endif

typedef enum ip_kind {
    IP_KIND_POINT,            // a pixel depends on the same pixel alone, wherever it stands: tables and colour maps
    IP_KIND_INDEX_MAP,        // pixels move; `reads` says from where
    IP_KIND_WINDOW,           // a pixel depends on those near it, or on its place; `reads` says which
    IP_KIND_MEASURE,          // reads the whole image and passes it on untouched
    IP_KIND_FROM_MEASUREMENT, // like IP_KIND_POINT, once the measuring step before it has seen the whole image
} ip_kind;

typedef struct ip_step {
    const struct ip_operation *operation;
    const char *label; // the stage or stages that it stands for
    ip_shape source, target;
    void *constants; // free of pointers, because it is copied to the device
    size_t constants_size;
    ip_bytes asset;          // large data that lives as long as the pipeline and is the same for every image
    size_t cpu_scratch_size; // for each thread
    size_t gpu_scratch_size; // for each image
    int variant;             // steps that need different kernels must differ here
    int strip_rows;          // the fewest rows worth a CPU call, for an operation with a start-up cost
    int report_slot;         // which of the pipeline's measurements it makes, or -1
} ip_step;

// A rectangle of an image, mirrored along the image's own axes and then transposed.
typedef struct ip_view {
    ip_rect part;
    bool mirror_x, mirror_y, transposed;
} ip_view;

typedef struct ip_operation {
    const char *name;
    ip_kind kind;
    ip_cpu_rows *cpu[IP_ISA_COUNT];
    ip_gpu_launcher *gpu;
    bool shares_gpu_scratch; // of the images that have one plan, it uses only the first one's

    // The rectangle of the source, within its bounds, that a rectangle of the target needs. NULL: the same one.
    ip_rect (*reads)(const ip_step *step, ip_rect target);

    // For IP_KIND_MEASURE: its size in 64-bit words, and how two parts of it combine (NULL: by adding).
    size_t measurement_words;
    void (*merge)(uint64_t *total, const uint64_t *part);

    // The planner's shortcuts, all optional, which must leave the bytes the same. A hook changes constants; the
    // planner changes the shapes afterwards. Those that take an arena return false to decline or when it is exhausted,
    // and then leave the step as it was.
    bool (*join)(ip_step *step, const ip_step *next, ip_arena *arena); // do the work of `next` too: same operation
    bool (*trim_target)(ip_step *step, ip_rect kept, ip_arena *arena); // make only this part of the target
    void (*trim_source)(ip_step *step, ip_rect kept); // the source will be only this part, which covers `reads`
    bool (*changes_nothing)(const ip_step *step);

    // With these, turns move to where the image is smallest, and a crop before a resize costs nothing.
    bool (*get_view)(const ip_step *step, ip_view *view); // false unless the target is just a view of the source
    void (*set_view)(ip_step *step, ip_view view);
    // The step's source was this view. It will read the image behind it, and make its own target as that lies.
    void (*look_behind)(ip_step *step, ip_view view);

    // Optional: fills in constants that are dear, once the shortcuts have settled which are needed.
    void (*complete)(ip_step *step);
} ip_operation;

static inline ip_rect ip_step_reads(const ip_step *step, ip_rect target) {
    return step->operation->reads ? step->operation->reads(step, target) : target;
}

static inline bool ip_step_is_view(const ip_step *step, ip_view *view) {
    return step->operation->get_view && step->operation->get_view(step, view);
}

static inline bool ip_step_changes_nothing(const ip_step *step) {
    return step->operation->changes_nothing && ip_same_shape(step->source, step->target) &&
           step->operation->changes_nothing(step);
}

// What `reads` returns for a window that reaches this far each way, with reflected or repeated borders.
ip_rect ip_window_reads(const ip_step *step, ip_rect target, int reach_x, int reach_y);

void ip_merge_measurement(const ip_operation *operation, uint64_t *total, const uint64_t *part);

IP_END_C

// Calls an IP_SPECIALISED function with a constant channel count as its last argument.
#define IP_WITH_CHANNELS(channels, function, ...)                                                                      \
    ((channels) == 1   ? function(__VA_ARGS__, 1)                                                                      \
     : (channels) == 2 ? function(__VA_ARGS__, 2)                                                                      \
     : (channels) == 3 ? function(__VA_ARGS__, 3)                                                                      \
                       : function(__VA_ARGS__, 4))
