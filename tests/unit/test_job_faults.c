// Each allocation and each write of a job fails in turn. The job must say so, leave every file whole, and be resumable.
// Descriptors are counted here; the build with AddressSanitizer finds leaked memory.
#include "imgpipe.h"
#include "os/files.h"
#include "support/scratch.h"
#include "support/test.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

typedef enum fault { NO_FAULT, ALLOCATION, WRITING } fault;

static _Atomic fault armed;
static atomic_long calls_to_go; // the call that takes it to 0 fails
static atomic_bool lasting;     // and so do all later ones

static _Thread_local bool spared;

// A sanitizer allocates before it is ready to check anything.
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

UNCHECKED static bool fails(fault kind) {
    if (armed != kind || spared)
        return false;
    long left = --calls_to_go;
    if (left > 0 || (left < 0 && !lasting))
        return false;
    errno = kind == ALLOCATION ? ENOMEM : ENOSPC;
    return true;
}

// libarchive ends the process when it finds no memory for a string.
UNCHECKED static bool allocation_fails(const void *caller) {
    Dl_info place;
    return fails(ALLOCATION) && !(dladdr(caller, &place) && strstr(place.dli_fname, "libarchive"));
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define REAL(function) __interceptor_##function
#else
#define REAL(function) __libc_##function
#endif

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *memory, size_t size);
void *REAL(memalign)(size_t alignment, size_t size);

UNCHECKED void *malloc(size_t size) {
    return allocation_fails(__builtin_return_address(0)) ? NULL : REAL(malloc)(size);
}

UNCHECKED void *calloc(size_t count, size_t size) {
    return allocation_fails(__builtin_return_address(0)) ? NULL : REAL(calloc)(count, size);
}

UNCHECKED void *realloc(void *memory, size_t size) {
    return allocation_fails(__builtin_return_address(0)) ? NULL : REAL(realloc)(memory, size);
}

UNCHECKED int posix_memalign(void **memory, size_t alignment, size_t size) {
    *memory = allocation_fails(__builtin_return_address(0)) ? NULL : REAL(memalign)(alignment, size);
    return *memory ? 0 : ENOMEM;
}

// AddressSanitizer calls this for each new thread, and aborts if it fails.
UNCHECKED int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes) {
    spared = true;
    int result = ((__typeof__(pthread_getattr_np) *)dlsym(RTLD_NEXT, __func__))(thread, attributes);
    spared = false;
    return result;
}

// tjInitTransform loses its first allocations when a later one fails. Without frame pointers only its library shows.
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libturbojpeg";
}

ssize_t write(int file, const void *bytes, size_t size) {
    return fails(WRITING) ? -1 : syscall(SYS_write, file, bytes, size);
}

ssize_t writev(int file, const struct iovec *parts, int count) {
    return fails(WRITING) ? -1 : syscall(SYS_writev, file, parts, count);
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset) {
    return fails(WRITING) ? -1 : syscall(SYS_pwrite64, file, bytes, size, offset);
}

int fsync(int file) {
    (void)file;
    return fails(WRITING) ? -1 : 0;
}

int fdatasync(int file) {
    return fsync(file);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)

static const char *const inputs[] = {"job/in/a.jpg", "job/in/b.png", "job/in/sub/c.ppm"};
static const char *const results[] = {
    "job/in/a.jpg",      "job/in/b.png",        "job/in/sub/c.ppm", "job/out/a.jpg",       "job/out/b.png",
    "job/out/sub/c.ppm", "job/out/a-s.jpg",     "job/out/b-s.png",  "job/out/sub/c-s.ppm", "job/out/a-l.jpg",
    "job/out/b-l.png",   "job/out/sub/c-l.ppm", "job/all.npy",      "job/plot.png",        "job/rows.jsonl"};
enum { INPUT_COUNT = IP_COUNT_OF(inputs), RESULT_COUNT = IP_COUNT_OF(results) };

static ip_text originals[RESULT_COUNT], expected[RESULT_COUNT];

static void make_originals(void) {
    imgpipe_context *context = imgpipe_context_new();
    uint8_t pixels[9 * 7 * 3];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)(i * i);
    imgpipe_image image = {.pixels = pixels, .width = 9, .height = 7, .channels = 3};
    for (int i = 0; i < INPUT_COUNT; i++) {
        imgpipe_options options = {sizeof options, .format = imgpipe_format_of_name(inputs[i])};
        void *file;
        size_t size;
        assert_int_equal(imgpipe_encode(context, &image, NULL, &options, &file, &size), IMGPIPE_OK);
        ip_text_clear(&originals[i]);
        ip_text_add_bytes(&originals[i], file, size);
        imgpipe_free(file);
    }
    imgpipe_context_free(context);
}

static void set_out_inputs(void) {
    scratch_remove("job");
    for (int i = 0; i < INPUT_COUNT; i++)
        scratch_write(inputs[i], (ip_bytes){(const uint8_t *)originals[i].data, originals[i].length});
}

typedef struct scenario {
    const char *output, *pipeline;
    bool resumes; // the fault strikes a run that resumes a finished job with one more input
    bool has_variants;
    bool is_lossless;
    bool has_pages; // the last input is an animation
    uint64_t memory;
} scenario;

// True when every input was done.
static bool run(const scenario *job, bool resume) {
    imgpipe_context *context = imgpipe_context_new();
    if (!context)
        return false;
    imgpipe_job request = {sizeof request,
                           .inputs = (const char *[]){"job/in"},
                           .input_count = 1,
                           .output = job->output,
                           .report = "job/rows.jsonl",
                           .device = "cpu",
                           .memory = job->memory,
                           .pages = job->has_pages ? "all" : NULL,
                           .overwrite = strcmp(job->output, "job/in") == 0,
                           .resume = resume,
                           .variants = (const char *[]){"s=resize:3x2", "l="},
                           .variant_count = job->has_variants ? 2 : 0};
    // One thread for each input at most: libgomp, which would split an image, ends the process when memory runs out.
    imgpipe_options options = {sizeof options, .threads = 2, .lossless = job->is_lossless,
                               .progressive = job->is_lossless};
    imgpipe_pipeline *pipeline = NULL;
    const imgpipe_summary *summary;
    imgpipe_status status = imgpipe_pipeline_parse(context, job->pipeline, &pipeline);
    if (status == IMGPIPE_OK)
        status = imgpipe_run(context, pipeline, &request, &options, &summary);
    bool complete = status == IMGPIPE_OK && summary->progress->failed == 0;
    fault kind = atomic_exchange(&armed, NO_FAULT);
    if (status != IMGPIPE_OK && (!*imgpipe_message(context) || kind == NO_FAULT || status == IMGPIPE_ERROR_USAGE))
        fail_msg("status %d: %s", status, imgpipe_message(context));
    if (kind == WRITING && calls_to_go <= 0)
        assert_int_equal(status, IMGPIPE_ERROR_OUTPUT);
    imgpipe_pipeline_free(pipeline);
    imgpipe_context_free(context);
    return complete;
}

static bool same_text(const ip_text *a, const ip_text *b) {
    return a->length == b->length && memcmp(ip_text_string(a), ip_text_string(b), a->length) == 0;
}

static int refuse_stray_file(const char *path, const struct stat *status, int type) {
    (void)status;
    const char *suffix = strrchr(path, '.');
    bool known = type == FTW_D || strcmp(suffix, ".journal") == 0 || strcmp(suffix, ".part") == 0;
    for (int i = 0; i < RESULT_COUNT; i++)
        known = known || strcmp(path, results[i]) == 0;
    if (!known)
        fail_msg("%s was left behind", path);
    return 0;
}

// A job that failed inputs has a whole report, stack and plot of the others, which differ from the expected ones.
static void check_files(bool complete, long moment) {
    ip_text found = {0};
    for (int i = 0; i < RESULT_COUNT; i++) {
        scratch_read(results[i], &found);
        bool excused = !complete && (i >= 4 * INPUT_COUNT || same_text(&found, &originals[i]));
        if (!excused && !same_text(&found, &expected[i]))
            fail_msg("%s is wrong after a fault at call %ld", results[i], moment);
    }
    ip_text_free(&found);
    ftw("job", refuse_stray_file, 8);
}

static int open_descriptors(void) {
    int count = 0;
    for (int descriptor = 0; descriptor < 32; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static void prepare(const scenario *job) {
    set_out_inputs();
    if (job->resumes) {
        assert_int_equal(rename(inputs[1], "held-back"), 0);
        assert_true(run(job, false));
        assert_int_equal(rename("held-back", inputs[1]), 0);
    }
}

static void fail_every_call(const scenario *job, fault kind) {
    int descriptors = open_descriptors();
    long moment = 0;
    for (bool struck = true; struck;) {
        prepare(job);
        calls_to_go = ++moment;
        lasting = moment % 4 == 0;
        armed = kind;
        bool complete = run(job, job->resumes);
        armed = NO_FAULT;
        struck = calls_to_go <= 0;
        check_files(complete, moment);
        assert_true(complete || run(job, true));
        check_files(true, moment);
        assert_int_equal(open_descriptors(), descriptors);
    }
    assert_true(moment > 5);
}

static void animate_last_original(void) {
#define DOT_AT(x) "," x "\0\0\0\1\0\1\0\0\2\2D\1\0"
    static const char gif[] = "GIF89a\11\0\7\0\200\0\0\377\0\0\0\0\377" DOT_AT("\0") DOT_AT("\1") DOT_AT("\2") ";";
    ip_text_clear(&originals[INPUT_COUNT - 1]);
    ip_text_add_bytes(&originals[INPUT_COUNT - 1], gif, sizeof gif - 1);
}

static void try_scenario(scenario job) {
    make_originals();
    if (job.has_pages)
        animate_last_original();
    set_out_inputs();
    assert_true(run(&job, false));
    for (int i = 0; i < RESULT_COUNT; i++)
        scratch_read(results[i], &expected[i]);
    fail_every_call(&job, WRITING);
    fail_every_call(&job, ALLOCATION);
}

static void test_a_folder(void **state) {
    (void)state;
    try_scenario((scenario){"job/out", "resize:5x4 blur histogram"});
}

static void test_a_stack_that_is_resumed(void **state) {
    (void)state;
    try_scenario((scenario){"job/all.npy", "histogram", .resumes = true});
}

static void test_in_place_and_resumed(void **state) {
    (void)state;
    try_scenario((scenario){"job/in", "blur", .resumes = true});
}

static void test_variants_that_are_resumed(void **state) {
    (void)state;
    try_scenario((scenario){"job/out", "blur", .resumes = true, .has_variants = true});
}

static void test_jpeg_without_loss(void **state) {
    (void)state;
    try_scenario((scenario){"job/in", "crop:8x7,x=0,y=0 transpose", .is_lossless = true});
    try_scenario((scenario){"job/out", "", .is_lossless = true});
}

static void test_pages_in_memory_and_in_temporary_files(void **state) {
    (void)state;
    try_scenario((scenario){"job/all.npy", "rgb stats", .resumes = true, .has_pages = true});
    try_scenario((scenario){"job/all.npy", "rgb", .has_pages = true, .memory = 1024});
}

static void test_a_plot(void **state) {
    (void)state;
    try_scenario((scenario){"job/all.npy", "histogram:plot=job/plot.png"});
}

// The inputs that fail or are dropped; -1 if the job stops.
static long count_left_out(imgpipe_job request) {
    request.struct_size = sizeof request;
    request.output = "job/out";
    request.device = "cpu";
    imgpipe_options options = {sizeof options, .threads = 1};
    imgpipe_context *context = imgpipe_context_new();
    const imgpipe_summary *summary;
    long left_out = imgpipe_run(context, NULL, &request, &options, &summary) == IMGPIPE_OK
                        ? (long)(summary->progress->failed + summary->progress->dropped)
                        : -1;
    imgpipe_context_free(context);
    return left_out;
}

// A job remembers earlier inputs to judge later ones. Without memory for that, it must not let them pass.
static void check_nothing_slips_through(imgpipe_job request, long left_out) {
    lasting = false;
    for (long moment = 0; moment < 2 || calls_to_go <= 0; moment++) {
        scratch_remove("job/out");
        calls_to_go = moment;
        armed = moment ? ALLOCATION : NO_FAULT;
        long found = count_left_out(request);
        armed = NO_FAULT;
        if (moment ? found >= 0 && found < left_out : found != left_out)
            fail_msg("%ld inputs are left out after a fault at call %ld", found, moment);
    }
}

static void test_duplicates(void **state) {
    (void)state;
    make_originals();
    set_out_inputs();
    check_nothing_slips_through((imgpipe_job){.inputs = inputs + 1, .input_count = 2, .dedupe = true}, 1);
}

static void test_neighbours_of_one_name_in_a_tar(void **state) {
    (void)state;
    make_originals();
    set_out_inputs();
    assert_int_equal(rename(inputs[1], "job/in/a.png"), 0);
    const char *parted[] = {"job/in/a.jpg", "job/in/missing.png", "job/in/a.png"};
    check_nothing_slips_through((imgpipe_job){.inputs = parted, .input_count = 3, .keep_order = true, .pack = 9}, 2);
}

// The codec libraries' own allocations: a picture is converted to the format and back.
static bool convert(imgpipe_context *context, const imgpipe_options *options, ip_text *pixels) {
    imgpipe_picture *first = NULL, *second = NULL;
    void *file = NULL;
    size_t size;
    bool good = imgpipe_decode(context, originals[0].data, originals[0].length, NULL, NULL, &first) == IMGPIPE_OK &&
                imgpipe_encode(context, imgpipe_picture_image(first), first, options, &file, &size) == IMGPIPE_OK;
    // Debian 12's libtiff, and its libwebp's lossless decoder, crash by themselves when an allocation fails in reading.
    if (options->lossless || strcmp(options->format, "tiff") == 0)
        armed = NO_FAULT;
    good = good && imgpipe_decode(context, file, size, NULL, options, &second) == IMGPIPE_OK;
    armed = NO_FAULT;
    const imgpipe_image *image = good ? imgpipe_picture_image(second) : NULL;
    ip_text_clear(pixels);
    for (int y = 0; image && y < image->height; y++)
        ip_text_add_bytes(pixels, (uint8_t *)image->pixels + y * image->stride, (size_t)image->width * image->channels);
    imgpipe_free(file);
    imgpipe_picture_free(first);
    imgpipe_picture_free(second);
    return good;
}

static void test_each_codec(void **state) {
    (void)state;
    static const imgpipe_options choices[] = {
        {.format = "jpeg", .progressive = true},
        {.format = "jpeg", .optimize = true},
        {.format = "png", .png_level = 6},
#ifdef IP_WITH_WEBP
        {.format = "webp"},
        {.format = "webp", .lossless = true},
#endif
#ifdef IP_WITH_TIFF
        {.format = "tiff"},
#endif
    };
    make_originals();
    ip_text right = {0}, found = {0};
    lasting = false;
    for (size_t i = 0; i < IP_COUNT_OF(choices); i++) {
        imgpipe_options options = choices[i];
        options.struct_size = sizeof options;
        options.threads = 1;
        for (long moment = 0; moment < 2 || calls_to_go <= 0; moment++) {
            imgpipe_context *context = imgpipe_context_new();
            calls_to_go = moment;
            armed = moment ? ALLOCATION : NO_FAULT;
            bool good = convert(context, &options, moment ? &found : &right);
            if (good ? moment && !same_text(&found, &right) : !moment || !*imgpipe_message(context))
                fail_msg("%s is wrong after a fault at call %ld", options.format, moment);
            imgpipe_context_free(context);
        }
    }
    ip_text_free(&right);
    ip_text_free(&found);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_a_folder),
        scratch_test(test_a_stack_that_is_resumed),
        scratch_test(test_in_place_and_resumed),
        scratch_test(test_variants_that_are_resumed),
        scratch_test(test_jpeg_without_loss),
        scratch_test(test_pages_in_memory_and_in_temporary_files),
        scratch_test(test_a_plot),
        scratch_test(test_duplicates),
        scratch_test(test_neighbours_of_one_name_in_a_tar),
        cmocka_unit_test(test_each_codec),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
