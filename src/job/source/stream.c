#include "job/source/stream.h"

#include "os/files.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 100 };

static bool is_hopeless(ip_stream stream, const ip_text *text, size_t earlier_length) {
    enum { ENOUGH = IP_TELLING_BYTES + IP_READ_SLACK };
    ip_error ignored; // the engine meets it again
    return stream.is_image && earlier_length < ENOUGH && text->length >= ENOUGH &&
           !ip_could_be_image((ip_bytes){(const uint8_t *)text->data, IP_TELLING_BYTES}, stream.named_format, &ignored);
}

// It polls, so that a job which waits for a pipe can be cancelled.
static bool read_to_end(const ip_job_options *options, ip_stream stream, int descriptor, ip_text *text) {
    ip_error ignored;
    while (ip_check_cancelled(options, &ignored) && !text->failed) {
        if (poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, POLL_MILLISECONDS) <= 0)
            continue;
        char block[64 << 10];
        ssize_t size = read(descriptor, block, stream.enough ? stream.enough - text->length : sizeof block);
        if (size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN))
            return size == 0;
        size_t earlier_length = text->length;
        ip_text_add_bytes(text, block, size > 0 ? (size_t)size : 0);
        if (is_hopeless(stream, text, earlier_length) || (stream.enough && text->length == stream.enough))
            return true;
        errno = EFBIG;
        if (text->length > stream.limit)
            return false;
    }
    return true;
}

bool ip_read_stream(const ip_job_options *options, ip_stream stream, ip_error_kind kind, ip_text *text,
                    ip_error *error) {
    bool standard = strcmp(stream.path, "-") == 0;
    errno = EBADF;
    int descriptor = standard ? options->standard_input : open(stream.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool complete = descriptor >= 0 && read_to_end(options, stream, descriptor, text);
    if (!standard)
        ip_close(&descriptor);
    if (!complete)
        return ip_fail_system(error, kind, "read", standard ? "standard input" : stream.path);
    ip_text_add_bytes(text, (char[IP_READ_SLACK]){0}, IP_READ_SLACK);
    if (text->failed)
        return ip_fail_memory(error);
    text->length -= IP_READ_SLACK;
    return ip_check_cancelled(options, error);
}
