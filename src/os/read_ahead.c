#include "os/read_ahead.h"

#include "os/files.h"
#include "os/machine.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <time.h>

enum { FILES_A_LOOK = 8, SIGNS_OF_A_COLD_DISK = 4, FEWEST_FILES = 256 };
enum { LEAST_LEAD = 32, MOST_LEAD = 4096, LEAD_BYTES = 256 << 20, MOST_BYTES_A_FILE = 32 << 20 };

// The kernel cuts longer advice short.
enum { BYTES_AN_ADVICE = 128 << 10 };

enum { PAUSE_NANOSECONDS = 1000000, DESCRIPTORS_FOR_OTHERS = 256 };

static size_t lead_of(const ip_read_ahead *ahead) {
    size_t usual_size = ahead->bytes_asked / (ahead->files_asked + 1) + 1;
    return ip_max_size(ip_min_size(ip_min_size(LEAD_BYTES / usual_size, MOST_LEAD), 2 * ahead->files_asked),
                       LEAST_LEAD);
}

static void ask_for(ip_read_ahead *ahead, const char *path) {
    struct stat status;
    ip_error ignored; // the reader meets it again
    int file = path ? ip_open_regular(path, &status, &ignored) : -1;
    size_t size = file < 0 ? 0 : ip_min_size((size_t)status.st_size, MOST_BYTES_A_FILE);
    for (size_t offset = 0; offset < size && !ahead->ending; offset += BYTES_AN_ADVICE)
        posix_fadvise(file, (off_t)offset, BYTES_AN_ADVICE, POSIX_FADV_WILLNEED);
    ahead->bytes_asked += size;
    ahead->files_asked++;
    ip_close(&file);
}

static void *run_ahead(void *argument) {
    ip_read_ahead *ahead = argument;
    for (size_t number; !ahead->ending && (number = ahead->next++) < ahead->count;) {
        while (!ahead->ending && number > ahead->position + lead_of(ahead))
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL);
        if (number > ahead->position)
            ask_for(ahead, ahead->path_of(ahead->user, number));
    }
    return NULL;
}

static void start_threads(ip_read_ahead *ahead) {
    int wanted = ip_min(ip_affordable_threads(IP_READ_AHEAD_THREADS), ip_spare_descriptors() - DESCRIPTORS_FOR_OTHERS);
    ahead->next = ahead->position;
    while (ahead->thread_count < wanted &&
           pthread_create(&ahead->threads[ahead->thread_count], NULL, run_ahead, ahead) == 0)
        ahead->thread_count++;
}

// Since this thread last looked.
static bool has_read_from_a_disk(void) {
    static _Thread_local long earlier_blocks;
    struct rusage usage;
    long before = earlier_blocks;
    return getrusage(RUSAGE_THREAD, &usage) == 0 && (earlier_blocks = usage.ru_inblock) > before;
}

void ip_read_ahead_follow(ip_read_ahead *ahead, size_t number) {
    if (number % FILES_A_LOOK || number < ahead->position || ahead->count < FEWEST_FILES)
        return;
    ahead->position = number;
    if (ahead->cold_signs < SIGNS_OF_A_COLD_DISK && has_read_from_a_disk() &&
        ++ahead->cold_signs == SIGNS_OF_A_COLD_DISK)
        start_threads(ahead);
}

void ip_read_ahead_end(ip_read_ahead *ahead) {
    ahead->ending = true;
    while (ahead->thread_count > 0)
        pthread_join(ahead->threads[--ahead->thread_count], NULL);
}
