// The least that a folder job on a GPU must do: create a CUDA context, read every input, and write a file of the
// output's size for each through a temporary name.
//
//     bench_gpu_floor INPUT_FOLDER OUTPUT_FOLDER OUTPUT_BYTES
#include "folder_reading.h"
#include "gpu/queue.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void write_output(int folder, const char *name, const char *buffer, size_t size) {
    char temporary[NAME_MAX + 2];
    snprintf(temporary, sizeof temporary, ".%s", name);
    int file = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL, 0666);
    check(file >= 0 && write(file, buffer, size) == (ssize_t)size && close(file) == 0, temporary);
    check(renameat(folder, temporary, folder, name) == 0, name);
}

int main(int argument_count, char **arguments) {
    if (argument_count != 4) {
        fprintf(stderr, "usage: %s INPUT_FOLDER OUTPUT_FOLDER OUTPUT_BYTES\n", arguments[0]);
        return 2;
    }
    ip_gpu_queue queue;
    ip_error error;
    if (!ip_gpu_queue_open(&queue, 0, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    struct dirent **entries;
    int count = scandir(arguments[1], &entries, is_visible, NULL);
    int inputs = open(arguments[1], O_RDONLY | O_DIRECTORY);
    check(count >= 0 && inputs >= 0, arguments[1]);
    mkdir(arguments[2], 0777);
    int outputs = open(arguments[2], O_RDONLY | O_DIRECTORY);
    check(outputs >= 0, arguments[2]);
    size_t output_size = strtoull(arguments[3], NULL, 10);

#pragma omp parallel
    {
        char *buffer = calloc(ip_max_size(output_size, READ_SIZE), 1);
        check(buffer != NULL, "calloc");
#pragma omp for schedule(dynamic)
        for (int i = 0; i < count; i++) {
            read_input(inputs, entries[i]->d_name, buffer);
            write_output(outputs, entries[i]->d_name, buffer, output_size);
        }
        free(buffer);
    }
    _exit(0); // without the time that CUDA takes to shut down in order
}
