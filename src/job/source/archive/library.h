// libarchive, which is loaded with the first archive: it brings libxml2 and ICU, and would slow every start.
#pragma once

#include "codec/loaded.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

// clang-format off
#define IP_LIBARCHIVE_FUNCTIONS(X) \
    X(archive_error_string) X(archive_errno) X(archive_filter_bytes) X(archive_filter_count) \
    X(archive_read_new) X(archive_read_free) X(archive_read_open1) X(archive_read_set_options) \
    X(archive_read_set_callback_data) X(archive_read_set_read_callback) X(archive_read_set_skip_callback) \
    X(archive_read_set_seek_callback) X(archive_read_support_format_tar) X(archive_read_support_format_zip_seekable) \
    X(archive_read_support_filter_bzip2) X(archive_read_support_filter_xz) X(archive_read_support_filter_zstd) \
    X(archive_read_next_header) X(archive_read_data) \
    X(archive_write_new) X(archive_write_free) X(archive_write_open_fd) X(archive_write_set_options) \
    X(archive_write_set_format_gnutar) X(archive_write_set_format_zip) X(archive_write_add_filter_gzip) \
    X(archive_write_add_filter_bzip2) X(archive_write_add_filter_xz) X(archive_write_add_filter_zstd) \
    X(archive_write_set_bytes_per_block) X(archive_write_set_bytes_in_last_block) X(archive_write_header) \
    X(archive_write_data) X(archive_write_close) X(archive_write_fail) \
    X(archive_write_zip_set_compression_store) X(archive_write_zip_set_compression_deflate) \
    X(archive_entry_new) X(archive_entry_free) X(archive_entry_pathname) X(archive_entry_filetype) \
    X(archive_entry_hardlink) X(archive_entry_size) X(archive_entry_sparse_count) X(archive_entry_copy_pathname) \
    X(archive_entry_set_mode) X(archive_entry_set_size) X(archive_entry_set_mtime) \
    X(archive_entry_mtime) X(archive_entry_mtime_nsec) X(archive_entry_unset_mtime)
// clang-format on

typedef struct ip_libarchive {
    IP_LIBARCHIVE_FUNCTIONS(IP_FUNCTION_POINTER)

    // libarchive converts names by the thread's locale, which must not change an archive's bytes.
    locale_t bytes, utf8;
} ip_libarchive;

// NULL with IP_ERROR_INPUT when it does not load.
const ip_libarchive *ip_load_libarchive(ip_error *error);
