// The journal: each line through the record parser and back, and then the whole file under a job that resumes.
#include "core/index.h"
#include "fuzz/fuzz.h"
#include "job/job.h"
#include "job/journal/line.h"
#include "job/journal/record.h"
#include "os/files.h"

#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <unistd.h>

// The first byte of the input.
enum { JOB_MASK = 3, STARTS_ANEW = 4, OF_ANOTHER_SHARD = 8 };
enum { FOLDER, STACK, IN_PLACE };

// No mutation finds a checksum, so every line gets the right one.
static void mend_checksum(char *line, size_t length) {
    char digits[9];
    if (length < sizeof digits || line[8] != ' ')
        return;
    snprintf(digits, sizeof digits, "%08" PRIx32, libdeflate_crc32(0, line + 9, length - 9));
    memcpy(line, digits, 8);
}

static void check_round_trip(const char *line, size_t length) {
    ip_arena arena = {0};
    ip_record record;
    ip_error error;
    ip_text first = {0}, second = {0};
    if (ip_record_parse(line, length, &arena, &record, &error)) {
        ip_record_format(&record, &first);
        require(ip_record_parse(first.data, first.length - 1, &arena, &record, &error));
        ip_record_format(&record, &second);
        require(strcmp(first.data, second.data) == 0);
    }
    ip_text_free(&first);
    ip_text_free(&second);
    ip_arena_free(&arena);
}

static void put_file(const char *folder, const char *name, const char *bytes, size_t size) {
    static const struct timespec dates[2] = {{.tv_sec = 1000000000}, {.tv_sec = 1000000000}};
    int parent = ip_open_folder(AT_FDCWD, folder, true);
    int file = openat(parent, name, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    require(ip_write_parts(file, &(ip_bytes){(const uint8_t *)bytes, size}, 1) && futimens(file, dates) == 0);
    ip_close(&file);
    ip_close(&parent);
}

// The jobs of tests/cli/test_stored_journals.py, whose journals are the seeds.
static void set_out_files(int flags, const ip_text *journal) {
    static const char *const pictures[][2] = {
        {"a 100%.pgm", "P5\n2 1\n255\nba"}, {"b.pgm", "P5\n2 1\n65535\ncdef"}, {"d.pgm", "P5\n2 1\n255\nij"}};
    int job = flags & JOB_MASK;
    for (size_t i = 0; i < IP_COUNT_OF(pictures); i++) {
        put_file("in", pictures[i][0], pictures[i][1], strlen(pictures[i][1]));
        if (job == FOLDER)
            put_file("out", pictures[i][0], pictures[0][1], strlen(pictures[0][1]));
    }
    char owner[24] = "folder", name[64];
    if (job == STACK) {
        snprintf(owner, sizeof owner, "%016" PRIx64, ip_hash_name("all.npy"));
        snprintf(name, sizeof name, "%s.0-of-1.part", owner);
        put_file(".imgpipe", name, (char[140]){0}, 140);
    }
    snprintf(name, sizeof name, "%s.%s.journal", owner, flags & OF_ANOTHER_SHARD ? "1-of-2" : "0-of-1");
    put_file(job == STACK      ? ".imgpipe"
             : job == IN_PLACE ? "in/.imgpipe"
                               : "out/.imgpipe",
             name, journal->data, journal->length);
}

static void run_job(int flags) {
    static const char *const outputs[] = {"out", "all.npy", "in", "out"};
    ip_error error;
    ip_pipeline *pipeline = ip_pipeline_parse("flip:horizontal histogram stats", &error);
    require(pipeline);
    ip_job_options options = {.recipe = ip_default_recipe(pipeline),
                              .inputs = (const char *[]){"in"},
                              .input_count = 1,
                              .output = outputs[flags & JOB_MASK],
                              .overwrite = (flags & JOB_MASK) == IN_PLACE,
                              .resume = !(flags & STARTS_ANEW),
                              .device.mode = IP_DEVICE_CPU,
                              .threads = 1,
                              .memory = 1 << 26,
                              .standard_input = -1,
                              .standard_output = -1,
                              .wants_rows = true};
    ip_job_summary summary;
    if (ip_job_run(&options, &summary, &error))
        require(summary.progress.done + summary.progress.failed + summary.progress.resumed == summary.progress.total);
    else
        require(error.kind == IP_ERROR_USAGE && error.message[0]);
    ip_job_summary_free(&summary);
    ip_pipeline_free(pipeline);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void resume_from(int flags, const ip_text *journal) {
    char folder[] = "/dev/shm/imgpipe-fuzz-XXXXXX";
    int home = ip_open_folder(AT_FDCWD, ".", false);
    require(mkdtemp(folder) && chdir(folder) == 0);
    set_out_files(flags, journal);
    run_job(flags);
    require(fchdir(home) == 0 && nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0);
    ip_close(&home);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2)
        return 0;
    ip_text journal = {0};
    ip_text_add_bytes(&journal, data + 1, size - 1);
    for (size_t at = 0, length; at < journal.length; at += length + 1) {
        char *line = journal.data + at;
        const char *end = memchr(line, '\n', journal.length - at);
        length = end ? (size_t)(end - line) : journal.length - at;
        mend_checksum(line, length);
        check_round_trip(line, length);
    }
    resume_from(data[0], &journal);
    ip_text_free(&journal);
    return 0;
}
