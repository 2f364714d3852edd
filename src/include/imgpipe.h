/*
 * libimgpipe: batch image processing that gives the same bytes on the CPU and on the GPU.
 *
 *     cc program.c $(pkg-config --cflags --libs imgpipe)
 *
 * This makes thumbnails of a folder:
 *
 *     imgpipe_context *context = imgpipe_context_new();
 *     imgpipe_pipeline *pipeline = NULL;
 *     const char *inputs[] = {"photos"};
 *     imgpipe_job job = {.struct_size = sizeof job, .inputs = inputs, .input_count = 1, .output = "small/"};
 *     if (imgpipe_pipeline_parse(context, "resize:fit=512", &pipeline) != IMGPIPE_OK ||
 *         imgpipe_run(context, pipeline, &job, NULL, NULL) != IMGPIPE_OK)
 *         fprintf(stderr, "%s\n", imgpipe_message(context));
 *     imgpipe_pipeline_free(pipeline);
 *     imgpipe_context_free(context);
 *
 * ERRORS. A function that can fail returns a status, and imgpipe_message says why. The library never prints, exits or
 * handles a signal.
 *
 * THREADS. Contexts are independent of each other. One thread uses a context at a time, imgpipe_cancel apart.
 * Pipelines and pictures never change and belong to no context, so any threads may share them. A function that takes
 * no context may be called from anywhere.
 *
 * MEMORY. What a function hands out through a pointer to const belongs to the context. It lasts until the next call on
 * that context that returns a status. Everything else names the function that frees it; those functions accept NULL.
 * The library keeps no pointer to your data after a call returns, unless that is stated.
 *
 * LATER RELEASES run programs that were built against this one.
 *   - A struct that you fill begins with `struct_size`. Zero the struct, set that member to its sizeof, and set what
 *     you need: zero always means the default. An older library refuses members that it does not know, unless they are
 *     zero.
 *   - A struct that the library fills may grow at its end, so you only ever get a pointer to it.
 *   - imgpipe_image never changes. Enumerations may gain values; those here keep their numbers.
 */
#ifndef IMGPIPE_H
#define IMGPIPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define IMGPIPE_VERSION "1.0.0"

/* The version of the library in use, which may be later than IMGPIPE_VERSION. */
const char *imgpipe_version(void);

/* ---- Contexts and errors ---------------------------------------------------------------------------------------- */

typedef enum imgpipe_status {
    IMGPIPE_OK = 0,
    IMGPIPE_ERROR_USAGE = 1,     /* a wrong argument, option or pipeline; nothing was written */
    IMGPIPE_ERROR_INPUT = 2,     /* this image is damaged, unsupported or over a limit */
    IMGPIPE_ERROR_MEMORY = 3,    /* host or device memory ran out */
    IMGPIPE_ERROR_OUTPUT = 4,    /* writing failed */
    IMGPIPE_ERROR_DEVICE = 5,    /* the GPU is missing or lost */
    IMGPIPE_ERROR_CANCELLED = 6, /* imgpipe_cancel stopped the job */
    IMGPIPE_DROPPED = 7          /* no failure: the stage `require` turned this image away, and the message says why */
} imgpipe_status;

/* Holds the last error, and working memory that is kept from one call to the next. */
typedef struct imgpipe_context imgpipe_context;

/* Cheap: it starts neither threads nor CUDA. It gives NULL when memory runs out; other functions then report that. */
imgpipe_context *imgpipe_context_new(void);

/* Waits for the context's work on a GPU first. */
void imgpipe_context_free(imgpipe_context *context);

/* Why the last call failed, or "". It is safe to print on a terminal, and may have several lines. */
const char *imgpipe_message(const imgpipe_context *context);

/* ---- Options ---------------------------------------------------------------------------------------------------- */

typedef enum imgpipe_subsampling {
    IMGPIPE_SUBSAMPLING_420 = 0,
    IMGPIPE_SUBSAMPLING_422 = 1,
    IMGPIPE_SUBSAMPLING_444 = 2
} imgpipe_subsampling;

typedef enum imgpipe_metadata {
    IMGPIPE_METADATA_DEFAULT = 0, /* COLOR; ALL where an output replaces its input */
    IMGPIPE_METADATA_NONE = 1,
    IMGPIPE_METADATA_COLOR = 2, /* the ICC profile and DPI */
    IMGPIPE_METADATA_ALL = 3,   /* EXIF and XMP too */
    IMGPIPE_METADATA_PUBLIC = 4 /* as ALL, less location, serial numbers and maker notes */
} imgpipe_metadata;

typedef enum imgpipe_tuning {
    IMGPIPE_TUNE_NONE = 0,
    IMGPIPE_TUNE_PERCEPTUAL = 1 /* JPEG that looks as good in fewer bytes; it implies `optimize` */
} imgpipe_tuning;

/* How images are read, processed and written. Each function uses the members that concern it; NULL gives defaults. */
typedef struct imgpipe_options {
    size_t struct_size;

    /* "png", "jpeg", "webp", "avif", "tiff", "pnm" or "npy". A job takes several too, as in "jpeg,webp", and its
     * default follows the names. */
    const char *format;
    int quality;                     /* JPEG, WebP and AVIF: 1 to 100; 90 by default */
    int png_level;                   /* 1 to 9 through libpng; by default the fast encoder */
    imgpipe_subsampling subsampling; /* JPEG */
    imgpipe_metadata metadata;
    bool progressive; /* JPEG */
    bool lossless;    /* WebP and AVIF; in a job or a batch also turns and crops of JPEGs */

    bool keep_orientation;  /* leave the pixels as stored, and keep the orientation tag */
    bool to_srgb;           /* imgpipe_decode converts from the embedded profile, as the stage `srgb` does in a job */
    int threads;            /* by default OMP_NUM_THREADS, else the cores that the process may use */
    const char *background; /* what alpha is flattened on: "white" (default), "black", "#rrggbb" and so on */
    uint64_t max_pixels;    /* the largest image accepted, before and after any stage; 500 million by default */

    uint64_t seed;        /* for random stages */
    bool palette_indices; /* read a palette image's indices as one channel, as segmentation masks need */

    bool optimize; /* smaller files with the same pixels, in more time */
    imgpipe_tuning tune;
    int dpi; /* the resolution that outputs state, up to 65535; by default the input's */

    /* Overrules `quality`, as text like the command's -q: "80,avif=55". "keep" gives a JPEG its source's tables and
     * subsampling. */
    const char *qualities;

    /* Samples of 9 to 16 bits are read as IMGPIPE_U16, with their stored values, and not reduced to 8. */
    bool keep_depth;
} imgpipe_options;

/* ---- Pipelines -------------------------------------------------------------------------------------------------- */

/* Stages to run in order. Wherever a pipeline is taken, NULL is the one without stages. */
typedef struct imgpipe_pipeline imgpipe_pipeline;

/* Reads text such as "gray blur:3 resize:fit=512,filter=bicubic", and any file that a stage names. After a mistake the
 * message points at it. */
imgpipe_status imgpipe_pipeline_parse(imgpipe_context *context, const char *text, imgpipe_pipeline **pipeline);

/* The same for use with these options: with `keep_depth`, levels in parameters run to 65535. */
imgpipe_status imgpipe_pipeline_parse_for(imgpipe_context *context, const char *text, const imgpipe_options *options,
                                          imgpipe_pipeline **pipeline);
void imgpipe_pipeline_free(imgpipe_pipeline *pipeline);

/* Whether it has a stage that measures, such as `histogram`. */
bool imgpipe_pipeline_measures(const imgpipe_pipeline *pipeline);

/* ---- Pixels ----------------------------------------------------------------------------------------------------- */

typedef enum imgpipe_sample { IMGPIPE_U8 = 0, IMGPIPE_F16 = 1, IMGPIPE_F32 = 2, IMGPIPE_U16 = 3 } imgpipe_sample;

#define IMGPIPE_PADDING 80

/* Describes pixels in host or device memory, and owns nothing. Any address and any stride will do. */
typedef struct imgpipe_image {
    void *pixels;
    size_t stride; /* bytes from one row to the next; 0 when the rows touch */
    int width, height;
    int channels;          /* 1 gray, 2 gray and alpha, 3 RGB, 4 RGBA; alpha is not premultiplied */
    imgpipe_sample sample; /* in the machine's byte order; floats come from the stage `normalize` */
    bool planar;           /* from the stage `planar`: row y of channel c is row c * height + y */

    /* Promises that IMGPIPE_PADDING bytes after the last sample may be read. Where `pixels` and `stride` are multiples
     * of 16 too, a source is then used where it lies; otherwise it is copied first. */
    bool padded;
} imgpipe_image;

/* The bytes to allocate for such an image. */
size_t imgpipe_image_bytes(const imgpipe_image *image);

/* Describes in `target` what the pipeline makes of an image shaped like `source`, with rows that touch and no pixels.
 * Set its `pixels`, and its `stride` if you like. It fails for a pipeline with `trim`: see imgpipe_applied_shape. */
imgpipe_status imgpipe_result_shape(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                                    const imgpipe_image *source, const imgpipe_options *options, imgpipe_image *target);

/* Runs a pipeline on the CPU. `source` is 8-bit or 16-bit, and not planar. `target` has the shape that
 * imgpipe_result_shape gives, or is NULL to only measure. It may overlap `source`, and the bytes between its rows are
 * left alone. Bare pixels have no profile, so the stage `srgb` does nothing here. They have no name either, so random
 * stages draw by the seed alone. `require` may answer IMGPIPE_DROPPED. */
imgpipe_status imgpipe_apply(imgpipe_context *context, const imgpipe_pipeline *pipeline, const imgpipe_image *source,
                             const imgpipe_image *target, const imgpipe_options *options);

/* The same, with the same result, for images in the memory of the calling thread's current CUDA device. `stream` is a
 * cudaStream_t of that device, or NULL for the default stream.
 *
 * The work is enqueued there, and both images and the pipeline must last until it is done. The call waits only when two
 * earlier ones on this context are unfinished, when its working memory must grow, for `trim` and `deskew`, or for a
 * `require` that measures, whose target is written even if it is dropped. It cannot be captured in a CUDA graph. */
imgpipe_status imgpipe_apply_on_gpu(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                                    const imgpipe_image *source, const imgpipe_image *target,
                                    const imgpipe_options *options, void *stream);

/* Describes the result of the context's last call, which must be imgpipe_apply or imgpipe_apply_on_gpu, as
 * imgpipe_result_shape does. Where the pixels decide it, as with `trim`, first apply without a target to learn this. */
imgpipe_status imgpipe_applied_shape(imgpipe_context *context, imgpipe_image *target);

/* What the stages measured, as a JSON object such as {"histogram":[[0,12,...]]}. It must be the context's next call
 * after imgpipe_apply or imgpipe_apply_on_gpu, while the pipeline still exists. It waits for the GPU. */
imgpipe_status imgpipe_measurements(imgpipe_context *context, const char **json);

/* ---- Image files in memory -------------------------------------------------------------------------------------- */

/* A decoded file: its pixels and its metadata. */
typedef struct imgpipe_picture imgpipe_picture;

/* Recognises the format by content, and gives upright pixels in host memory, 8-bit without `keep_depth`. `name` may be
 * NULL; its suffix serves for formats without a signature, such as TGA. */
imgpipe_status imgpipe_decode(imgpipe_context *context, const void *file, size_t size, const char *name,
                              const imgpipe_options *options, imgpipe_picture **picture);
void imgpipe_picture_free(imgpipe_picture *picture);

/* It lasts as long as the picture. */
const imgpipe_image *imgpipe_picture_image(const imgpipe_picture *picture);

/* Notes say what was lost or odd in reading, such as 16-bit samples reduced to 8. Each is one bit of a set. */
uint32_t imgpipe_picture_notes(const imgpipe_picture *picture);

/* The words for one such bit, or NULL when it is no note. */
const char *imgpipe_note_text(uint32_t note);

/* Whether the note says that the result lacks something that its input has. */
bool imgpipe_note_is_loss(uint32_t note);

/* Makes a file of `options->format` from pixels in host memory; free it with imgpipe_free. Alpha is flattened where the
 * format has none. "png", "tiff", "pnm" and "npy" hold 16 bits, and only "npy" floats. The metadata comes from
 * `original`, which may be NULL. */
imgpipe_status imgpipe_encode(imgpipe_context *context, const imgpipe_image *image, const imgpipe_picture *original,
                              const imgpipe_options *options, void **file, size_t *size);
void imgpipe_free(void *memory);

/* The format that a file name's suffix stands for, such as "jpeg" for "a.JPG"; NULL when it is not an image's. */
const char *imgpipe_format_of_name(const char *name);

/* ---- Jobs on files and folders ---------------------------------------------------------------------------------- */

typedef enum imgpipe_place { IMGPIPE_NOWHERE = 0, IMGPIPE_ON_CPU = 1, IMGPIPE_ON_GPU = 2 } imgpipe_place;

/* One output of a job with variants or several formats. It has a `path`, an `error` or a `reason`. */
typedef struct imgpipe_output {
    const char *variant; /* NULL without variants */
    const char *format;
    const char *path;
    const char *error;  /* why it could not be made */
    const char *reason; /* why it was dropped */
    int width, height;
    uint64_t bytes;
} imgpipe_output;

/* What became of one input. Its strings are raw bytes: see imgpipe_printable. */
typedef struct imgpipe_file {
    const char *input;
    const char *output;          /* NULL when nothing was written */
    const char *error;           /* the cause; NULL when all went well */
    const char *row;             /* its line of the report, without the newline; NULL without `wants_rows` */
    int width, height, channels; /* of the result */
    uint32_t notes;
    imgpipe_place decoded, processed, encoded;
    bool resumed;             /* an earlier run did it */
    const char *reason;       /* why it was dropped, which is no failure; else NULL */
    const char *duplicate_of; /* the input that was kept in its place, or NULL */

    /* With variants or several formats, unless the input failed or was dropped as a whole. The members above describe
     * the first that was made. When one cannot be made there is an `error`, and the others may still be there. */
    const imgpipe_output *const *outputs;
    size_t output_count;

    /* With `pages`, from 1: each page is told by itself. A file that fails is told once, with the page at fault or 0.
     */
    int page;
} imgpipe_file;

typedef struct imgpipe_progress {
    size_t total;                 /* the inputs of this shard; an archive's count once it is opened */
    size_t done, failed, resumed; /* an input counts in one of these */
    uint64_t bytes_read, bytes_written;
    uint64_t pixels; /* of the inputs read */
    double seconds;
    size_t dropped; /* in this run; these count in none of the three above */
} imgpipe_progress;

typedef enum imgpipe_mode {
    IMGPIPE_RUN = 0,
    IMGPIPE_DRY_RUN = 1, /* find wrong usage; list the inputs, the outputs and the plan on standard output */
    IMGPIPE_CHECK = 2    /* decode every input, and write no picture */
} imgpipe_mode;

/* The members act as the command's options of the same names, which imgpipe(1) describes. */
typedef struct imgpipe_job {
    size_t struct_size;

    const char *const *inputs; /* files, folders and archives */
    size_t input_count;
    const char *files_from; /* a file that lists more of them */
    const char *output;     /* a folder or a file; it may be NULL when a stage measures */
    const char *report;     /* a file for one line of JSON an input */
    const char *device;     /* "auto" (default), "cpu", "gpu", or a list such as "gpu:0,2" */
    const char *shard;      /* "I/N" or "auto" */
    uint64_t memory;        /* host bytes for work in flight; by default 4 GiB, or half of what the process may use */
    imgpipe_mode mode;
    bool null_separated; /* `files_from` separates names by NUL instead of by lines */
    bool overwrite, resume, fail_fast, sync, keep_suffix;
    bool timings; /* fill the summary's */
    bool wants_rows;

    /* Lets the job use the process's standard input and output, as the command does: for the name "-", for a dry run,
     * and for what is measured when there is no `report`. Without it the job touches neither. */
    bool use_standard_streams;
    bool ends_process;    /* the process exits after this job, so the GPU's memory is not freed piece by piece */
    int terminal_columns; /* above 0, measurements go to standard output as charts of this width instead of JSON */

    /* Both are optional. They run on any of the job's threads, never two at once, and hold the job up while they do.
     * What they get lasts until they return. On the job's context they may call imgpipe_cancel and nothing else. */
    void (*on_file)(void *user, const imgpipe_file *file);             /* in the report's order */
    void (*on_progress)(void *user, const imgpipe_progress *progress); /* first, about ten times a second, and last */
    void *user;

    const char *sidecars;      /* suffixes, as in "txt,json" */
    const char *summary;       /* a file for the closing summary as JSON */
    const char *sheet;         /* a picture of dropped inputs */
    const char *const *hashes; /* reports of a first run over the whole set, for `dedupe` */
    size_t hash_count;
    int pack;            /* samples to an archive */
    int dedupe_distance; /* in bits, from 0; it counts only with `dedupe` */
    bool dedupe, archives, unpack, follow_links, keep_order;

    const char *const *variants; /* each as "NAME=STAGES", which follow the pipeline's and give STEM-NAME.SUFFIX */
    size_t variant_count;
    bool keep_time;

    const char *pages; /* "all", "3", "2-5" or "2-"; NULL reads the first, as of a file that has no others */
} imgpipe_job;

typedef struct imgpipe_timing {
    const char *name; /* a phase or a stage */
    imgpipe_place place;
    double seconds; /* summed over threads or streams */
} imgpipe_timing;

typedef struct imgpipe_summary {
    const imgpipe_progress *progress;
    size_t hidden, not_images, folder_links, special_files, output_folders; /* what the walk passed over */
    size_t notes[32];                                                       /* the inputs with the note 1 << i */
    size_t on_gpu;                                                          /* the inputs with a phase that ran there */
    int shard_index, shard_count;
    int threads;
    bool resumable;           /* a job with `resume` would go on from here */
    const char *measurements; /* printable lines on the whole set, or "" */
    const imgpipe_timing *const *timings;
    size_t timing_count;
    const char *gpu_failure; /* what made "auto" leave a GPU and go on with the CPU, or NULL */
    size_t archives;         /* that the walk passed over */
    size_t repeats;          /* inputs that were named again, and taken once */
    size_t outputs;          /* the pictures that this run wrote */
    size_t grown;            /* those that are larger than their input, where `optimize` is off and could help */
    size_t pages;            /* with `pages`: those that this run did, of the inputs that are `done` */
    size_t dropped_pages;    /* and those that it left out of them */
} imgpipe_summary;

/* Takes every input through the pipeline. A bad input fails alone: the status is still IMGPIPE_OK, and `on_file` and
 * the summary tell. Any other status means that the job stopped. Whatever happens, each output is whole or absent.
 *
 * `summary` may be NULL. Otherwise it is set whatever the status, to NULL when the job could not begin. */
imgpipe_status imgpipe_run(imgpipe_context *context, const imgpipe_pipeline *pipeline, const imgpipe_job *job,
                           const imgpipe_options *options, const imgpipe_summary **summary);

/* Stops the context's running job soon, or else its next one. Safe from any thread and from a signal handler. */
void imgpipe_cancel(imgpipe_context *context);

/* ---- Batches, through an engine that stays open ---------------------------------------------------------------- */

/* Threads, and a GPU with its memory, that take batches of image files through one pipeline. Any threads may share an
 * engine, each with a context of its own. After a fork, the child's copy works on the CPU. */
typedef struct imgpipe_engine imgpipe_engine;

typedef struct imgpipe_engine_options {
    size_t struct_size;

    /* "auto" (default) is the calling thread's current GPU if that can be used, and else the CPU. Or "cpu", "gpu", or
     * one GPU such as "gpu:2". */
    const char *device;
    uint64_t memory;     /* host bytes for work in flight, as in imgpipe_job; results are not counted */
    uint64_t gpu_memory; /* taken at once and never more; 1 GiB by default. An image that needs more goes to the CPU. */
} imgpipe_engine_options;

/* Starts the GPU, if any. The pipeline must last as long as the engine. */
imgpipe_status imgpipe_engine_open(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                                   const imgpipe_engine_options *engine_options, const imgpipe_options *options,
                                   imgpipe_engine **engine);

/* A batch that is not freed yet keeps the engine open until it is. */
void imgpipe_engine_close(imgpipe_engine *engine);

/* The CUDA device that it works on, or -1 for the CPU alone. */
int imgpipe_engine_gpu(const imgpipe_engine *engine);

typedef enum imgpipe_delivery {
    IMGPIPE_AS_PIXELS = 0,        /* each result's `image`, in host memory */
    IMGPIPE_AS_FILES = 1,         /* each result's `file`, of the engine's `options->format` */
    IMGPIPE_INTO_HOST_TENSOR = 2, /* entry i of your tensor */
    IMGPIPE_INTO_GPU_TENSOR = 3   /* the same on the engine's GPU, which must be the calling thread's current one */
} imgpipe_delivery;

typedef struct imgpipe_request {
    size_t struct_size;

    /* Image i is the `sizes[i]` bytes at `buffers[i]` where those are given, and else the file at `paths[i]`. Beside a
     * buffer, a path only serves for formats without a signature. The buffers must last until the batch is waited for
     * or freed; the arrays and the paths are copied. */
    size_t count;
    const char *const *paths;
    const void *const *buffers;
    const size_t *sizes;

    imgpipe_delivery delivery;

    /* Describes the first of `count` entries that follow each other, with rows that touch: an array (N, H, W, C), or
     * (N, C, H, W) when planar. A result of another shape fails. The entry of an image that fails is all zero bytes. */
    const imgpipe_image *tensor;

    /* A cudaStream_t, or NULL for the default stream. The work that is on it now may still use a tensor on the GPU:
     * nothing is written before that work is done. */
    void *stream;

    /* With these, an image that has only a path is the `sizes[i]` bytes from `offsets[i]` in that file, as in a tar. */
    const uint64_t *offsets;

    /* Where `images[i]` is given, image i is those 8-bit or 16-bit pixels in host memory. They must last as a buffer
     * does. */
    const imgpipe_image *const *images;

    /* Beside the seed, key i alone decides what random stages draw for image i. Without these it is i. */
    const uint64_t *draw_keys;
} imgpipe_request;

/* Reads only the headers, on the calling thread, and describes each of the `count` results without its pixels; or with
 * zeros where the image fails. A few results turn out otherwise, since their pixels decide. */
imgpipe_status imgpipe_predict_shapes(imgpipe_context *context, imgpipe_engine *engine, const imgpipe_request *request,
                                      imgpipe_image *shapes);

typedef struct imgpipe_batch imgpipe_batch;

/* Returns at once. Batches are taken up in turn, so submit the next one before you wait for this one. */
imgpipe_status imgpipe_submit(imgpipe_context *context, imgpipe_engine *engine, const imgpipe_request *request,
                              imgpipe_batch **batch);

/* Waits at most this long, and less when a signal comes. True when imgpipe_batch_wait has next to nothing left. */
bool imgpipe_batch_is_ready(imgpipe_batch *batch, int milliseconds);

/* Waits until every image has its result. A bad image fails alone: the status is still IMGPIPE_OK. Any other status
 * means that the batch stopped, and its results are not to be used.
 *
 * For a tensor on the GPU, the last writes may still be under way, and `stream` is made to wait for them: what you put
 * on it afterwards sees the whole tensor. The call may be repeated for other streams. */
imgpipe_status imgpipe_batch_wait(imgpipe_context *context, imgpipe_batch *batch, void *stream);

typedef struct imgpipe_result {
    imgpipe_status status;
    const char *error; /* the cause, or NULL */

    /* Without pixels for a file; in a tensor, its entry. A result that fails only by not fitting the tensor still has
     * its shape here. */
    imgpipe_image image;
    const void *file;
    size_t file_size;
    const char *measurements; /* as from imgpipe_measurements; NULL when the image failed or no stage measures */
    uint32_t notes;
    imgpipe_place decoded, processed, encoded;

    const char *drawn; /* with random stages: plain ones that give the same pixels; else NULL */

    /* With these as a to f, the point (x, y) of the upright source is (ax + by + c, dx + ey + f) in the result. */
    double geometry[6];
    const char *source_format;       /* NULL for pixels */
    int source_width, source_height; /* once upright */
    int orientation;                 /* the one that was applied, as in EXIF */
} imgpipe_result;

/* After imgpipe_batch_wait has succeeded; else, or past the last image, NULL. It lasts as long as the batch. */
const imgpipe_result *imgpipe_batch_result(const imgpipe_batch *batch, size_t index);

/* The bytes from one result to the next, for reading them all from the first one's address. */
size_t imgpipe_result_stride(void);

/* A batch that was not waited for is cancelled. Its buffers and its tensor are yours again when this returns. */
void imgpipe_batch_free(imgpipe_batch *batch);

/* ---- GPU memory, for callers without a CUDA runtime of their own ------------------------------------------------- */

/* Makes `gpu` the calling thread's current device, on which the functions below work, and tells which one that was. */
imgpipe_status imgpipe_switch_gpu(imgpipe_context *context, int gpu, int *previous);

/* Device memory, and a stream of its own by which to order its uses. */
typedef struct imgpipe_gpu_buffer {
    void *memory;
    size_t size;
    void *stream;
} imgpipe_gpu_buffer;

imgpipe_status imgpipe_gpu_buffer_new(imgpipe_context *context, size_t size, const imgpipe_gpu_buffer **buffer);

/* It waits for all work on the device, so keep buffers for reuse. */
void imgpipe_gpu_buffer_free(const imgpipe_gpu_buffer *buffer);

/* What is put on the stream `later` from now on runs after what is now on `earlier`. The call does not wait. */
imgpipe_status imgpipe_order_streams(imgpipe_context *context, void *earlier, void *later);

/* Copies device memory on a stream. With `to_host` it waits until the bytes are there. */
imgpipe_status imgpipe_copy_from_gpu(imgpipe_context *context, void *to, const void *from, size_t size, bool to_host,
                                     void *stream);

/* ---- What this library and this machine offer ------------------------------------------------------------------- */

typedef struct imgpipe_parameter {
    const char *name;
    const char *summary;
    const char *accepts;      /* such as "a whole number from 0 to 1000" */
    const char *fallback;     /* the default, or NULL */
    const char *const *words; /* the words among its values, up to a NULL */
    bool required;
    bool positional; /* `name=` may be left out */
} imgpipe_parameter;

typedef struct imgpipe_stage {
    const char *name;
    const char *summary;
    const char *description;
    const char *pattern;                        /* map, gather, stencil and so on */
    const char *equal_to;                       /* the well-known function that gives the same pixels, or NULL */
    const imgpipe_parameter *const *parameters; /* up to a NULL */
    const char *const *examples;                /* up to a NULL */
    bool measures;
} imgpipe_stage;

/* Every stage in alphabetical order, up to a NULL. */
imgpipe_status imgpipe_list_stages(imgpipe_context *context, const imgpipe_stage *const **stages);

typedef struct imgpipe_cpu {
    const char *instruction_set; /* the one in use, which the environment variable IMGPIPE_ISA may cap */
    int threads;                 /* the default of imgpipe_options */
    uint64_t memory;             /* the default of imgpipe_job */
} imgpipe_cpu;

imgpipe_status imgpipe_describe_cpu(imgpipe_context *context, const imgpipe_cpu **cpu);

typedef struct imgpipe_gpu {
    const char *name;
    const char *problem; /* why it cannot be used, or NULL */
    int major, minor;    /* its compute capability */
    int multiprocessors;
    uint64_t memory;
} imgpipe_gpu;

/* Every visible GPU in CUDA's order, up to a NULL. It starts CUDA. With no GPU it fails, and the message says why. */
imgpipe_status imgpipe_list_gpus(imgpipe_context *context, const imgpipe_gpu *const **gpus);

/* ---- Text for people -------------------------------------------------------------------------------------------- */

/* A copy that is safe on a terminal: control characters and invalid UTF-8 are escaped. Free it with imgpipe_free. NULL
 * when memory runs out. */
char *imgpipe_printable(const char *text);

/* The one of `names`, a list up to a NULL, that a mistyped word most likely means; NULL when none is near. */
const char *imgpipe_suggest(const char *word, const char *const *names);

#ifdef __cplusplus
}
#endif

#endif
