#include "job/source/archive/supply.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

// A header with its PAX records, or a caption between two headers.
enum { SHORT_READ = 2048, POLL_MILLISECONDS = 100, GZIP_ONLY = MAX_WBITS + 16 };

static bool is_ready(const ip_supply *supply, int milliseconds) {
    return supply->is_file || poll(&(struct pollfd){.fd = supply->descriptor, .events = POLLIN}, 1, milliseconds) > 0;
}

static ssize_t fail(ip_supply *supply, const char *failure) {
    supply->failure = failure;
    return -1;
}

static ssize_t read_stored(ip_supply *supply, const void **bytes) {
    *bytes = supply->head.size ? supply->head.data : supply->block;
    ssize_t size = supply->head.size ? (ssize_t)supply->head.size : -1;
    supply->head.size = 0;
    supply->stride = ip_min_size(ip_max_size(2 * supply->stride, SHORT_READ), IP_SUPPLY_BLOCK);
    while (size < 0) {
        for (size_t i = 0; i < IP_COUNT_OF(supply->stops); i++)
            if (supply->stops[i] && *supply->stops[i])
                return fail(supply, "interrupted");
        if (!is_ready(supply, POLL_MILLISECONDS))
            continue;
        size = supply->is_file ? pread(supply->descriptor, supply->block, supply->stride, (off_t)supply->offset)
                               : read(supply->descriptor, supply->block, supply->stride);
        if (size < 0 && errno != EINTR && errno != EAGAIN)
            return fail(supply, strerror(errno));
    }
    supply->offset += (uint64_t)size;
    return size;
}

// A file may be several gzip streams in a row, and be padded with zeros.
static ssize_t read_inflated(ip_supply *supply, const void **bytes) {
    z_stream *stream = &supply->inflater;
    *bytes = stream->next_out = supply->inflated;
    stream->avail_out = IP_SUPPLY_BLOCK;
    while (stream->avail_out == IP_SUPPLY_BLOCK) {
        for (; !supply->inflating && stream->avail_in && !*stream->next_in; stream->avail_in--)
            stream->next_in++;
        supply->inflating = supply->inflating || stream->avail_in;
        int status = inflate(stream, Z_NO_FLUSH);
        if (status == Z_STREAM_END) {
            supply->inflating = false;
            inflateReset(stream);
        } else if (status == Z_BUF_ERROR) {
            const void *stored;
            ssize_t size = read_stored(supply, &stored);
            if (size <= 0)
                return size == 0 && supply->inflating ? fail(supply, "its gzip stream ends early") : size;
            stream->next_in = (Bytef *)stored;
            stream->avail_in = (uInt)size;
        } else if (status != Z_OK) {
            return fail(supply, stream->msg ? stream->msg : zError(status));
        }
    }
    return IP_SUPPLY_BLOCK - stream->avail_out;
}

ssize_t ip_supply_read(ip_supply *supply, const void **bytes) {
    if (supply->gzipped)
        return read_inflated(supply, bytes);
    ssize_t size = read_stored(supply, bytes);
    bool first = !supply->started;
    supply->started = true;
    if (!first || size < 2 || memcmp(*bytes, "\x1F\x8B", 2) != 0)
        return size;
    supply->inflater = (z_stream){.next_in = (Bytef *)*bytes, .avail_in = (uInt)size};
    supply->gzipped = inflateInit2(&supply->inflater, GZIP_ONLY) == Z_OK;
    return supply->gzipped ? read_inflated(supply, bytes) : fail(supply, "out of memory");
}

int64_t ip_supply_skip(ip_supply *supply, int64_t count) {
    if (!supply->is_file || supply->gzipped || supply->offset + (uint64_t)count > supply->size)
        return 0;
    supply->offset += (uint64_t)count;
    supply->stride = 0;
    return count;
}

int64_t ip_supply_seek(ip_supply *supply, int64_t offset, int whence) {
    uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? supply->offset : supply->size;
    if (!supply->is_file || supply->gzipped || (int64_t)(base + (uint64_t)offset) < 0)
        return -1;
    supply->offset = base + (uint64_t)offset;
    return (int64_t)supply->offset;
}

bool ip_supply_is_dry(const ip_supply *supply) {
    return !is_ready(supply, 0);
}

void ip_supply_end(ip_supply *supply) {
    if (supply->gzipped)
        inflateEnd(&supply->inflater);
}
