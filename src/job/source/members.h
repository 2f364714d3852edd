// An archive's members, a piece at a time. Those of a plain tar stay in its file, where workers read them by offset.
#pragma once

#include "job/source/inputs.h"
#include "job/source/spool.h"

// For a member that has to be inflated, or taken from a pipe.
#define IP_LARGEST_MEMBER (1ULL << 30)

typedef enum ip_role {
    IP_ROLE_IMAGE,
    IP_ROLE_OTHER,
    IP_ROLE_HIDDEN, // it and a folder belong to no sample
    IP_ROLE_FOLDER,
} ip_role;

typedef struct ip_member {
    ip_input input;      // `relative` is its name in the archive
    const char *problem; // that already fails it, or NULL
    ip_item item;
    uint64_t draw_key;
    size_t number; // in its archive
    uint8_t role;
    bool starts_sample;
} ip_member;

static inline bool ip_member_needs_work(const ip_member *member) {
    return member->role == IP_ROLE_IMAGE && !member->problem;
}

// Whole samples that follow each other in one archive.
typedef struct ip_piece {
    ip_input *archive;
    ip_member *members;
    size_t count;
    size_t special_files; // that were passed over

    bool is_last;
    ip_error failure;      // of the last: IP_ERROR_INPUT fails this archive, and any other kind the job
    uint64_t archive_size; // of the last
    int descriptor;        // the last piece closes its archive

    ip_arena names;
    ip_spool spool;
    struct ip_piece *next;
} ip_piece;

// With all that follow it.
void ip_pieces_free(ip_piece *piece);

// The size of pieces for a look at a few members.
enum { IP_GLANCE_BYTES = 8 << 20 };

typedef struct ip_reading {
    const ip_job_options *options;
    const ip_inputs *inputs;
    size_t piece_bytes; // a piece ends with the sample that fills these, and has as much again in memory
    const char *spill_folder;
    const atomic_bool *stopped; // optional
} ip_reading;

// Takes the piece over. False when no more are wanted, which still brings the last.
typedef bool ip_piece_taker(void *user, ip_piece *piece);

// False when memory ran out before the last piece.
bool ip_read_members(const ip_reading *reading, ip_input *archive, ip_piece_taker *take, void *user);
