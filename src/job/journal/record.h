// What a job knows of a run, an input or an output. Journals keep records, and rows are made from them.
#pragma once

#include "work/work.h"

typedef enum ip_record_type {
    IP_RECORD_START,     // a run began
    IP_RECORD_WROTE,     // an output has its name
    IP_RECORD_WRITING,   // an output is about to get its name
    IP_RECORD_IN_PLACE,  // an output is about to replace its input
    IP_RECORD_STACKED,   // an entry of a stack is written
    IP_RECORD_CUT,       // the entries of a stack from `index` on no longer count
    IP_RECORD_END,       // every input was tried
    IP_RECORD_ORIGINAL,  // a new job in place takes a file for an original, whatever made it
    IP_RECORD_COMPACTED, // what follows was kept from a longer journal
    IP_RECORD_DROPPED,   // an input was left out, which is no failure
    IP_RECORD_ARCHIVE,   // an archive has its name, and a roll has its rows
    IP_RECORD_PACKED,    // in a roll: an image is in the archive
    IP_RECORD_FAILED,    // in a roll
} ip_record_type;

typedef enum ip_run_flag { IP_RUN_FRESH = 1, IP_RUN_IN_PLACE = 2 } ip_run_flag;

typedef struct ip_origin {
    const char *format; // NULL in the records of the first release, which lack a geometry too
    int width, height;  // once upright
    int orientation;    // that was applied
} ip_origin;

// What a row says of a good input, apart from names.
typedef struct ip_outcome {
    ip_shape shape;
    uint32_t notes;
    ip_ran ran;
    int measurement_count;
    ip_measurement measurements[IP_MAX_REPORTS];
    size_t word_counts[IP_MAX_REPORTS];
    ip_origin source;
    ip_geometry geometry;
    const char *drawn; // or NULL
} ip_outcome;

typedef struct ip_record {
    ip_record_type type;
    uint64_t time;        // when its run began, in nanoseconds since 1970
    uint64_t settings_id; // ties it to the start of its run, since runs may share a journal
    const char *name;     // the input; for a start, the settings

    // Every line has these eight numbers, but some types put them to another use.
    union {
        uint64_t index;         // in a stack, or the key of a listed output
        uint64_t run_flags;     // of a start: ip_run_flag bits
        uint64_t inputs_before; // the end of a tar of --pack
    };
    union {
        uint64_t input_size;
        uint64_t members_before; // that end, in the next input
    };
    uint64_t input_modified;
    union {
        uint64_t input_digest;
        uint64_t origin_length; // in a roll: of the archive's part of the name
    };
    union {
        uint64_t output_size;
        uint64_t entry_count; // of an archive in a stack
    };
    union {
        uint64_t output_digest;
        uint64_t roll_size; // of an archive
    };
    union {
        uint64_t output_inode;
        uint64_t sample_count; // of a tar of --pack
        uint64_t entry_bytes;  // of an archive in a stack
    };
    union {
        uint64_t output_modified;
        uint64_t ended_at; // of an end, but for a stack's
    };

    ip_outcome outcome;
    const char *output;       // of one that is packed or listed: below the output folder
    const char *cause;        // of one that failed or was dropped
    const char *duplicate_of; // or NULL

    // A job that lists its outputs has a record for each, with its key for an index. An input's row sums them up.
    const char *format; // of such an output
    struct ip_record *outputs;
    int output_count; // 0 where the row is the only record

    // With --pages. A record of one page has its number, as has one that failed by a page's fault. A record of several
    // has one for each, with its outcome or its cause, and itself sums them up.
    int page;
    struct ip_record *pages;
    int page_count;
    bool numbered; // each page is a file of its own, whose size and digest its record has
} ip_record;

static inline bool ip_record_has_outcome(const ip_record *record) {
    return (record->type >= IP_RECORD_WROTE && record->type <= IP_RECORD_STACKED) || record->type == IP_RECORD_PACKED;
}

static inline bool ip_record_has_cause(const ip_record *record) {
    return record->type == IP_RECORD_DROPPED || record->type == IP_RECORD_FAILED;
}

// The pages that a good record has made: at least 1.
size_t ip_record_pictures(const ip_record *record);

// Which of its input's outputs it tells of, as ip_output_key has it.
static inline uint64_t ip_record_key(const ip_record *record) {
    bool is_keyed =
        record->type == IP_RECORD_WROTE || record->type == IP_RECORD_WRITING || record->type == IP_RECORD_DROPPED;
    return is_keyed ? record->index : 0;
}

// One of the files that an output is: the only one, with a `page` of NULL, or else a numbered page's.
typedef struct ip_output_file {
    const ip_record *page;
    uint64_t offset; // among the output's bytes
    int next;
} ip_output_file;

// Starts from a zeroed one. The record may be NULL.
bool ip_next_output_file(const ip_record *record, ip_output_file *file);

// Copies what it points at into the arena, but for its name. False when memory runs out.
bool ip_record_hold(ip_record *record, ip_arena *arena);
