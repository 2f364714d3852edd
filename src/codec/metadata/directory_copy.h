// Copies chosen entries of a first directory, and of those below it, into a block that holds nothing else.
#pragma once

#include "codec/metadata/directory.h"
#include "core/arena.h"
#include "core/error.h"

typedef struct ip_offered_entry {
    const ip_directory *directory;
    uint32_t parent; // the tag that points to that directory; 0 for the first
    bool is_sound;   // as ip_directory_entry says
    ip_entry entry;
    ip_bytes value; // empty unless it is sound
} ip_offered_entry;

typedef struct ip_directory_copy {
    // It may give the entry another type, count and value.
    bool (*wants)(void *user, ip_offered_entry *offered);
    void *user;
    bool first_comes_last; // behind all that it points to, where another can take its place

    ip_bytes block; // empty when the first directory would be
    bool left_out;  // something that was wanted: it is damaged, repeats a tag, or would not be valid in the block
} ip_directory_copy;

bool ip_copy_directories(const ip_directory *first, ip_arena *arena, ip_directory_copy *copy, ip_error *error);

// Mends the offsets in `moved`, a copy of the note's value that will stand at `new_at`.
void ip_relocate_maker_note(const ip_directory *source, const ip_entry *note, uint8_t *moved, size_t new_at);
