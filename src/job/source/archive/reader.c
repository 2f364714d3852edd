#include "job/source/archive/reader.h"

#include <string.h>

enum { TAR_BLOCK = 512 };

static la_ssize_t on_read(struct archive *archive, void *supply, const void **bytes) {
    (void)archive;
    return ip_supply_read(supply, bytes);
}

static la_int64_t on_skip(struct archive *archive, void *supply, la_int64_t count) {
    (void)archive;
    return ip_supply_skip(supply, count);
}

static la_int64_t on_seek(struct archive *archive, void *supply, la_int64_t offset, int whence) {
    (void)archive;
    int64_t reached = ip_supply_seek(supply, offset, whence);
    return reached < 0 ? ARCHIVE_FATAL : reached;
}

static bool fail(const ip_archive_reader *reader, ip_error *error) {
    const char *cause = reader->supply.failure;
    cause = cause ? cause : reader->library->archive_error_string(reader->archive);
    cause = cause ? cause : "it ends early";
    return ip_fail(error, IP_ERROR_INPUT, "%.*s", (int)strcspn(cause, "\n"), cause);
}

bool ip_archive_open(ip_archive_reader *reader, ip_error *error) {
    const ip_libarchive *library = reader->library = ip_load_libarchive(error);
    if (!library)
        return false;
    struct archive *archive = reader->archive = library->archive_read_new();
    if (!archive)
        return ip_fail_memory(error);
    if (reader->is_zip) {
        library->archive_read_support_format_zip_seekable(archive);
        library->archive_read_set_seek_callback(archive, on_seek);
    } else {
        library->archive_read_support_format_tar(archive);
        library->archive_read_support_filter_bzip2(archive);
        library->archive_read_support_filter_xz(archive);
        library->archive_read_support_filter_zstd(archive);
        // Else `cat a.tar b.tar`, or a header that damage has zeroed, would end the members without a word.
        library->archive_read_set_options(archive, "tar:read_concatenated_archives");
    }
    library->archive_read_set_read_callback(archive, on_read);
    library->archive_read_set_skip_callback(archive, on_skip);
    library->archive_read_set_callback_data(archive, &reader->supply);
    if (library->archive_read_open1(archive) == ARCHIVE_OK)
        return true;
    return reader->is_zip && !reader->supply.failure
               ? ip_fail(error, IP_ERROR_INPUT, "the directory that ends a zip is missing")
               : fail(reader, error);
}

static void describe(ip_archive_reader *reader, struct archive_entry *found, uint64_t position, ip_entry *entry) {
    const ip_libarchive *library = reader->library;
    const char *name = library->archive_entry_pathname(found);
    mode_t type = library->archive_entry_filetype(found);
    bool whole = library->archive_entry_sparse_count(found) == 0;
    *entry = (ip_entry){.type = type == AE_IFLNK || library->archive_entry_hardlink(found) ? IP_ENTRY_LINK
                                : type == AE_IFREG                                         ? IP_ENTRY_FILE
                                : type == AE_IFDIR                                         ? IP_ENTRY_FOLDER
                                                                                           : IP_ENTRY_SPECIAL,
                        .name = name ? name : "",
                        .modified = (uint64_t)library->archive_entry_mtime(found) * 1000000000U +
                                    (uint64_t)library->archive_entry_mtime_nsec(found),
                        .offset = position};
    reader->unread = entry->size = entry->type == IP_ENTRY_FILE ? (uint64_t)library->archive_entry_size(found) : 0;
    entry->lies_open = whole && !reader->is_zip && reader->supply.is_file && !reader->supply.gzipped &&
                       library->archive_filter_count(reader->archive) == 1;
    reader->end_of_entries = position + (whole ? ip_round_up(entry->size, TAR_BLOCK) : 0);
}

bool ip_archive_next(ip_archive_reader *reader, ip_entry *entry, ip_error *error) {
    const ip_libarchive *library = reader->library;
    struct archive_entry *found;
    locale_t before = uselocale(reader->is_zip ? library->utf8 : library->bytes);
    int status = library->archive_read_next_header(reader->archive, &found);
    uint64_t position = (uint64_t)library->archive_filter_bytes(reader->archive, 0);
    // A warning is about a name that stays as its bytes.
    bool good = status == ARCHIVE_OK || status == ARCHIVE_WARN;
    *entry = (ip_entry){IP_ENTRY_END};
    if (good)
        describe(reader, found, position, entry);
    uselocale(before);
    if (reader->supply.failure || (!good && status != ARCHIVE_EOF))
        return fail(reader, error);
    return good || reader->is_zip || position > reader->end_of_entries ||
           ip_fail(error, IP_ERROR_INPUT, "the mark that ends a tar is missing");
}

bool ip_archive_read(ip_archive_reader *reader, uint8_t *room, size_t size, ip_error *error) {
    reader->unread -= size;
    for (la_ssize_t got; size > 0; room += got, size -= (size_t)got)
        if ((got = reader->library->archive_read_data(reader->archive, room, size)) <= 0)
            return fail(reader, error);
    uint8_t surplus;
    la_ssize_t more = reader->unread ? 0 : reader->library->archive_read_data(reader->archive, &surplus, 1);
    return more == 0 || (more < 0 ? fail(reader, error) : ip_fail(error, IP_ERROR_INPUT, "it is larger than it says"));
}

void ip_archive_close(ip_archive_reader *reader) {
    if (reader->archive)
        reader->library->archive_read_free(reader->archive);
    ip_supply_end(&reader->supply);
}
