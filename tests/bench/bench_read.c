// The least that a job on a cold disk must do: read the files of a folder, in the order of their names.
//
//     bench_read FOLDER THREADS MOST_FILES
#include "folder_reading.h"

#include <stdlib.h>

int main(int argument_count, char **arguments) {
    if (argument_count != 4) {
        fprintf(stderr, "usage: %s FOLDER THREADS MOST_FILES\n", arguments[0]);
        return 2;
    }
    struct dirent **entries;
    int count = scandir(arguments[1], &entries, is_visible, alphasort);
    int folder = open(arguments[1], O_RDONLY | O_DIRECTORY);
    check(count >= 0 && folder >= 0, arguments[1]);
    long most = strtol(arguments[3], NULL, 10);

#pragma omp parallel num_threads(strtol(arguments[2], NULL, 10))
    {
        char *buffer = malloc(READ_SIZE);
        check(buffer != NULL, "malloc");
#pragma omp for schedule(dynamic)
        for (long i = 0; i < (count < most ? count : most); i++)
            read_input(folder, entries[i]->d_name, buffer);
        free(buffer);
    }
    _exit(0);
}
