#include "job/sink/store/archive_writer.h"

#include <errno.h>
#include <stdlib.h>

// By default a member is dated 1980, which is the start of a zip's time, and late enough for tar not to warn.
enum { FIXED_DATE = 315532800, WRITE_BLOCK = 256 << 10 };

static bool succeeded(const ip_archive_writer *writer, int status) {
    if (status == ARCHIVE_OK)
        return true;
    int cause = writer->library->archive_errno(writer->archive);
    errno = cause > 0 ? cause : EIO;
    return false;
}

static int choose_format(const ip_libarchive *library, struct archive *archive, ip_archive_kind kind) {
    if (kind == IP_ARCHIVE_ZIP)
        return library->archive_write_set_format_zip(archive);
    // GNU's format holds any name as its bytes, and any size.
    int status = library->archive_write_set_format_gnutar(archive);
    switch (status == ARCHIVE_OK ? kind : IP_ARCHIVE_TAR) {
    case IP_ARCHIVE_TAR_GZIP:
        status = library->archive_write_add_filter_gzip(archive);
        return status == ARCHIVE_OK ? library->archive_write_set_options(archive, "gzip:!timestamp") : status;
    case IP_ARCHIVE_TAR_BZIP2:
        return library->archive_write_add_filter_bzip2(archive);
    case IP_ARCHIVE_TAR_XZ:
        return library->archive_write_add_filter_xz(archive);
    case IP_ARCHIVE_TAR_ZSTD:
        return library->archive_write_add_filter_zstd(archive);
    default:
        return status;
    }
}

bool ip_archive_start(ip_archive_writer *writer, const ip_libarchive *library, int descriptor, ip_archive_kind kind) {
    *writer = (ip_archive_writer){library, library->archive_write_new(), library->archive_entry_new(),
                                  kind == IP_ARCHIVE_ZIP};
    errno = ENOMEM;
    if (!writer->archive || !writer->entry)
        return false;
    library->archive_write_set_bytes_per_block(writer->archive, WRITE_BLOCK);
    library->archive_write_set_bytes_in_last_block(writer->archive, 1);
    return succeeded(writer, choose_format(library, writer->archive, kind)) &&
           succeeded(writer, library->archive_write_open_fd(writer->archive, descriptor));
}

bool ip_archive_add(ip_archive_writer *writer, const char *name, uint64_t size, ip_content content,
                    const uint64_t *modified) {
    const ip_libarchive *library = writer->library;
    // In a zip, the locale decides whether a name is marked as UTF-8.
    locale_t before = uselocale(library->utf8);
    if (!writer->is_zip || mbstowcs(NULL, name, 0) == (size_t)-1)
        uselocale(library->bytes);
    if (writer->is_zip)
        (content == IP_CONTENT_PLAIN ? library->archive_write_zip_set_compression_deflate
                                     : library->archive_write_zip_set_compression_store)(writer->archive);
    library->archive_entry_copy_pathname(writer->entry, name);
    library->archive_entry_set_mode(writer->entry, content == IP_CONTENT_FOLDER ? AE_IFDIR | 0755 : AE_IFREG | 0644);
    library->archive_entry_set_size(writer->entry, (la_int64_t)size);
    // A zip's dates are in local time. Without one, it has the same in every zone.
    if (modified || !writer->is_zip)
        library->archive_entry_set_mtime(writer->entry, modified ? (int64_t)*modified / 1000000000 : FIXED_DATE, 0);
    else
        library->archive_entry_unset_mtime(writer->entry);
    writer->unwritten = size;
    int status = library->archive_write_header(writer->archive, writer->entry);
    uselocale(before);
    return succeeded(writer, status);
}

bool ip_archive_write(ip_archive_writer *writer, ip_bytes bytes) {
    writer->unwritten -= bytes.size;
    la_ssize_t written = writer->library->archive_write_data(writer->archive, bytes.data, bytes.size);
    return succeeded(writer, written == (la_ssize_t)bytes.size ? ARCHIVE_OK : ARCHIVE_FATAL);
}

bool ip_archive_finish(ip_archive_writer *writer) {
    return succeeded(writer, writer->library->archive_write_close(writer->archive));
}

void ip_archive_writer_free(ip_archive_writer *writer) {
    if (writer->archive) {
        // Or it would pad a member that was begun, however large. Always failing it would leak gzip's state.
        if (writer->unwritten)
            writer->library->archive_write_fail(writer->archive);
        writer->library->archive_write_close(writer->archive);
        writer->library->archive_write_free(writer->archive);
    }
    if (writer->entry)
        writer->library->archive_entry_free(writer->entry);
    *writer = (ip_archive_writer){0};
}
