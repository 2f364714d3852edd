#include "os/spill.h"

#include "os/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int open_nameless(const char *folder) {
    int file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    char path[PATH_MAX];
    if (file < 0 && snprintf(path, sizeof path, "%s/.imgpipe-XXXXXX", folder) < PATH_MAX) {
        file = mkostemp(path, O_CLOEXEC);
        if (file >= 0)
            unlink(path);
    }
    return file;
}

bool ip_spill_open(ip_spill_file *file, ip_error *error) {
    if (file->is_open)
        return true;
    if (!file->folder)
        file->folder = getenv("TMPDIR");
    if (!file->folder || !*file->folder)
        file->folder = "/tmp";
    file->descriptor = open_nameless(file->folder);
    file->is_open = file->descriptor >= 0;
    return file->is_open || ip_fail_system(error, IP_ERROR_OUTPUT, "make a temporary file in", file->folder);
}

bool ip_spill_fail_writing(const ip_spill_file *file, ip_error *error) {
    return ip_fail_system(error, IP_ERROR_OUTPUT, "write a temporary file in", file->folder);
}

void ip_spill_close(ip_spill_file *file) {
    if (file->is_open)
        ip_close(&file->descriptor);
    file->is_open = false;
}
