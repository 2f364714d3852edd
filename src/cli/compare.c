// `imgpipe compare`. Each pair gets a verdict, which is one line.
#include "cli/compare.h"

#include "cli/request.h"
#include "cli/terminal.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct verdict {
    int status; // as the exit status
    char *words;
    uint32_t notes; // what reading left out of the comparison
} verdict;

typedef struct comparison {
    imgpipe_context *context;
    imgpipe_options options;
    const char *paths[2];
    const char *diff; // where to draw, or NULL
} comparison;

static verdict judge_pixels(difference found, const imgpipe_image *a, const imgpipe_image *b) {
    char channels[32] = "";
    if (a->channels != b->channels)
        snprintf(channels, sizeof channels, "; %d and %d channels", a->channels, b->channels);
    if (found.differing_pixels == 0)
        return (verdict){*channels ? EXIT_SOME_FAILED : EXIT_DONE,
                         format_text("0 of %s differ%s", count_of(found.pixels, "pixel").text, channels)};
    double psnr = 10 * log10(255.0 * 255.0 * (double)found.samples / (double)found.squared_error);
    return (verdict){EXIT_SOME_FAILED,
                     format_text("%s of %s differ (%.3g%%), largest difference %d, PSNR %.2f dB%s",
                                 number_of(found.differing_pixels).text, count_of(found.pixels, "pixel").text,
                                 100.0 * (double)found.differing_pixels / (double)found.pixels, found.largest, psnr,
                                 channels)};
}

static bool write_diff(const comparison *job, const imgpipe_image *a, const imgpipe_image *b, int largest) {
    imgpipe_image picture = draw_difference(a, b, largest);
    imgpipe_options options = job->options;
    options.format = imgpipe_format_of_name(job->diff);
    void *file;
    size_t size;
    bool encoded = imgpipe_encode(job->context, &picture, NULL, &options, &file, &size) == IMGPIPE_OK;
    bool written = encoded && write_whole_file(job->diff, file, size);
    if (!written)
        complain("cannot write %s: %s", job->diff, encoded ? strerror(errno) : imgpipe_message(job->context));
    imgpipe_free(file);
    free(picture.pixels);
    return written;
}

static verdict compare_images(const comparison *job, const imgpipe_image *a, const imgpipe_image *b, bool always_draw) {
    if (a->width != b->width || a->height != b->height)
        return (verdict){EXIT_SOME_FAILED,
                         format_text("the sizes differ: %dx%d and %dx%d", a->width, a->height, b->width, b->height)};
    difference found = measure_difference(a, b);
    verdict result = judge_pixels(found, a, b);
    if (job->diff && (always_draw || found.differing_pixels) && !write_diff(job, a, b, found.largest))
        result.status = EXIT_STOPPED;
    return result;
}

static bool is_tensor(const char *path) {
    const char *format = imgpipe_format_of_name(path);
    return format && strcmp(format, "npy") == 0;
}

static verdict compare_contents(const comparison *job, const file_content files[2], bool alone) {
    bool same_bytes = files[0].size == files[1].size && memcmp(files[0].data, files[1].data, files[0].size) == 0;
    bool tensor = is_tensor(job->paths[0]) && is_tensor(job->paths[1]);
    if (same_bytes && (tensor || !alone))
        return (verdict){EXIT_DONE, format_text("the same bytes")};
    if (tensor)
        return (verdict){EXIT_SOME_FAILED, format_text("the bytes differ")};

    imgpipe_picture *pictures[2] = {NULL, NULL};
    verdict result = {EXIT_SOME_FAILED, NULL};
    for (int i = 0; i < 2 && !result.words; i++)
        if (imgpipe_decode(job->context, files[i].data, files[i].size, job->paths[i], &job->options, &pictures[i]))
            result.words = format_text("cannot read %s: %s", job->paths[i], imgpipe_message(job->context));
    if (!result.words) {
        result = compare_images(job, imgpipe_picture_image(pictures[0]), imgpipe_picture_image(pictures[1]), alone);
        result.notes = same_bytes ? 0 : imgpipe_picture_notes(pictures[0]) | imgpipe_picture_notes(pictures[1]);
    }
    imgpipe_picture_free(pictures[0]);
    imgpipe_picture_free(pictures[1]);
    return result;
}

// A pair that stands `alone` is always decoded and drawn; one of many is not when its bytes are the same.
static verdict compare_files(const comparison *job, bool alone) {
    file_content files[2] = {{0}, {0}};
    verdict result = {EXIT_SOME_FAILED, NULL};
    for (int i = 0; i < 2 && !result.words; i++)
        if (!read_whole_file(job->paths[i], &files[i]))
            result.words = format_text("cannot read %s: %s", job->paths[i], strerror(errno));
    if (!result.words)
        result = compare_contents(job, files, alone);
    free(files[0].data);
    free(files[1].data);
    return result;
}

typedef struct folder_comparison {
    const cli_request *request;
    pair_list list;
    verdict *verdicts;
    atomic_size_t next;
} folder_comparison;

static verdict compare_pair(imgpipe_context *context, const cli_request *request, const file_pair *pair) {
    if (!pair->names[0] || !pair->names[1])
        return (verdict){EXIT_SOME_FAILED, format_text("only in %s", request->operands[pair->names[0] ? 0 : 1])};
    char *first = format_text("%s/%s", request->operands[0], pair->names[0]);
    char *second = format_text("%s/%s", request->operands[1], pair->names[1]);
    char *diff = request->diff ? format_text("%s/%s.diff.png", request->diff, pair->names[0]) : NULL;
    comparison job = {context, request->options, {first, second}, diff};
    job.options.threads = 1;
    verdict result = compare_files(&job, false);
    free(first);
    free(second);
    free(diff);
    return result;
}

static void *compare_pairs(void *shared) {
    folder_comparison *work = shared;
    imgpipe_context *context = allocated(imgpipe_context_new());
    for (size_t i; (i = work->next++) < work->list.count;)
        work->verdicts[i] = compare_pair(context, work->request, &work->list.pairs[i]);
    imgpipe_context_free(context);
    return NULL;
}

static void compare_on_threads(folder_comparison *work, int count) {
    pthread_t *threads = allocated(calloc((size_t)count, sizeof *threads));
    int started = 0;
    while (started < count - 1 && pthread_create(&threads[started], NULL, compare_pairs, work) == 0)
        started++;
    compare_pairs(work);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
}

// Two files may differ in their second page or their low bits, and still be found equal.
static void print_notes(const cli_request *request, const verdict *verdicts, size_t count) {
    fflush(stdout);
    for (uint32_t note = 1; note && !request->quiet; note <<= 1) {
        size_t pairs = 0;
        for (size_t i = 0; i < count; i++)
            pairs += (verdicts[i].notes & note) != 0;
        if (pairs && imgpipe_note_text(note))
            fprintf(stderr, "Note on %s: %s.\n", count_of(pairs, "pair").text, imgpipe_note_text(note));
    }
}

static int print_verdicts(const folder_comparison *work) {
    int status = EXIT_DONE;
    size_t equal = 0, single = 0;
    for (size_t i = 0; i < work->list.count; i++) {
        char *const *names = work->list.pairs[i].names;
        verdict result = work->verdicts[i];
        if (result.status != EXIT_DONE)
            print_line(stdout, "%s: %s", names[0] ? names[0] : names[1], result.words);
        status = result.status > status ? result.status : status;
        equal += result.status == EXIT_DONE;
        single += !names[0] || !names[1];
        free(result.words);
    }
    if (!work->request->quiet)
        printf("%s equal, %s different, %s in one folder only\n", number_of(equal).text,
               number_of(work->list.count - equal - single).text, number_of(single).text);
    print_notes(work->request, work->verdicts, work->list.count);
    return status;
}

static int compare_folders(const cli_request *request, int threads) {
    folder_comparison work = {.request = request};
    int status = EXIT_USAGE;
    if (pair_folders(request->operands, &work.list)) {
        work.verdicts = allocated(calloc(work.list.count, sizeof *work.verdicts));
        compare_on_threads(&work, (size_t)threads < work.list.count ? threads : (int)work.list.count);
        status = print_verdicts(&work);
    }
    free(work.verdicts);
    free_pairs(&work.list);
    return status;
}

static bool check_diff(imgpipe_context *context, const char *diff, const struct stat inputs[2]) {
    struct stat found;
    for (int i = 0; i < 2; i++) {
        if (stat(diff, &found) == 0 && found.st_dev == inputs[i].st_dev && found.st_ino == inputs[i].st_ino) {
            complain("--diff %s is one of the inputs; choose another name", diff);
            return false;
        }
    }
    imgpipe_options options = {.struct_size = sizeof options, .format = imgpipe_format_of_name(diff)};
    imgpipe_image dot = {.width = 1, .height = 1, .channels = 3};
    bool writable = options.format && imgpipe_result_shape(context, NULL, &dot, &options, &dot) == IMGPIPE_OK;
    if (!S_ISDIR(inputs[0].st_mode) && !writable)
        complain("--diff %s needs the suffix of a format that imgpipe writes, such as .png", diff);
    return S_ISDIR(inputs[0].st_mode) || writable;
}

static bool check_operands(imgpipe_context *context, const cli_request *request, struct stat inputs[2]) {
    for (size_t i = 0; i < 2 && i < request->operand_count; i++) {
        const char *path = request->operands[i];
        if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &inputs[i]) : stat(path, &inputs[i])) != 0) {
            complain("%s: %s", path, strerror(errno));
            return false;
        }
    }
    if (request->operand_count != 2 || S_ISDIR(inputs[0].st_mode) != S_ISDIR(inputs[1].st_mode)) {
        complain("compare takes two files or two folders");
        return false;
    }
    if (strcmp(request->operands[0], "-") == 0 && strcmp(request->operands[1], "-") == 0) {
        complain("standard input can be only one of the two");
        return false;
    }
    return !request->diff || check_diff(context, request->diff, inputs);
}

int run_compare(imgpipe_context *context, const cli_request *request) {
    struct stat inputs[2];
    const imgpipe_cpu *cpu;
    if (!check_operands(context, request, inputs))
        return EXIT_USAGE;
    imgpipe_status status = imgpipe_describe_cpu(context, &cpu);
    if (status != IMGPIPE_OK)
        return report_failure(context, status);
    if (S_ISDIR(inputs[0].st_mode))
        return compare_folders(request, request->options.threads ? request->options.threads : cpu->threads);

    comparison job = {context, request->options, {request->operands[0], request->operands[1]}, request->diff};
    verdict result = compare_files(&job, true);
    if (result.status != EXIT_DONE || !request->quiet)
        print_line(stdout, "%s: %s", result.status == EXIT_DONE ? "equal" : "different", result.words);
    print_notes(request, &result, 1);
    free(result.words);
    return result.status;
}
