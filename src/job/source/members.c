#include "job/source/members.h"

#include "core/array.h"
#include "core/index.h"
#include "job/source/archive/names.h"
#include "job/source/archive/reader.h"
#include "os/files.h"

#include <fcntl.h>

// It leaves room for a variant and another suffix.
enum { LONGEST_NAME = PATH_MAX - 16 - IP_LONGEST_VARIANT_NAME };

typedef struct scan {
    const ip_reading *reading;
    ip_input *archive;
    ip_piece *piece;
    size_t next_number, first_wanted;
    size_t in_whole_samples; // of the piece's members
    bool by_offset;
    ip_text reached, sample, text; // the names of the last member, and of the last that has a sample
    ip_archive_reader reader;
} scan;

void ip_pieces_free(ip_piece *piece) {
    for (ip_piece *next; piece; piece = next) {
        next = piece->next;
        ip_close(&piece->descriptor);
        ip_arena_free(&piece->names);
        ip_spool_free(&piece->spool);
        free(piece->members);
        free(piece);
    }
}

static ip_piece *new_piece(const scan *state) {
    ip_piece *piece = malloc(sizeof *piece);
    if (piece)
        *piece = (ip_piece){.archive = state->archive,
                            .descriptor = -1,
                            .spool = {2 * state->reading->piece_bytes, {state->reading->spill_folder}}};
    return piece;
}

static bool open_archive(scan *state, ip_error *error) {
    const ip_reading *reading = state->reading;
    ip_input *archive = state->archive;
    ip_supply *supply = &state->reader.supply;
    struct stat status;
    supply->stops[0] = reading->options->cancelled;
    supply->stops[1] = reading->stopped;
    supply->is_file = archive->type != IP_INPUT_STREAM;
    if (supply->is_file) {
        if ((supply->descriptor = ip_open_regular(archive->path, &status, error)) < 0)
            return false;
        supply->size = (uint64_t)status.st_size;
        archive->modified = ip_modified_at(&status);
    } else {
        supply->head = (ip_bytes){(const uint8_t *)reading->inputs->stream.data, reading->inputs->stream.length};
        supply->descriptor = strcmp(archive->path, "-") == 0
                                 ? fcntl(reading->options->standard_input, F_DUPFD_CLOEXEC, 0)
                                 : open(archive->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (supply->descriptor < 0)
            return ip_fail_system(error, IP_ERROR_INPUT, "read", archive->path);
    }
    state->reader.is_zip = archive->archive == IP_ARCHIVE_ZIP;
    if (ip_archive_open(&state->reader, error))
        return true;
    if (state->reader.archive)
        ip_prefix_error(error, "the archive is cut or damaged before its first member: ");
    return false;
}

static bool fail_damaged(const scan *state, const char *where, ip_error *error) {
    if (error->kind == IP_ERROR_INPUT && state->reached.length)
        ip_prefix_error(error, "the archive is cut or damaged %s the member %s: ", where,
                        ip_shown(state->reached.data).text);
    else if (error->kind == IP_ERROR_INPUT)
        ip_prefix_error(error, "the archive is cut or damaged at its first member: ");
    return false;
}

static bool is_hidden(const char *name) {
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
        if ((dot == name || dot[-1] == '/') && dot[1] && dot[1] != '/')
            return true;
    return false;
}

static ip_role role_of(const ip_entry *entry) {
    bool leads_out = ip_has_part(entry->name, "..");
    return !leads_out && entry->type == IP_ENTRY_FOLDER ? IP_ROLE_FOLDER
           : !leads_out && is_hidden(entry->name)       ? IP_ROLE_HIDDEN
           : ip_has_image_suffix(entry->name)           ? IP_ROLE_IMAGE
                                                        : IP_ROLE_OTHER;
}

static const char *problem_of(const ip_entry *entry) {
    return ip_has_part(entry->name, "..")       ? "its name has `..`, which could lead outside the output"
           : !*entry->name                      ? "its name cannot be read"
           : strlen(entry->name) > LONGEST_NAME ? "its name is too long"
           : entry->type == IP_ENTRY_LINK       ? "it is a link, and those in an archive are not followed"
                                                : NULL;
}

static const char *join(scan *state, const char *archive, const char *name) {
    ip_text_clear(&state->text);
    ip_text_add(&state->text, archive);
    ip_text_add(&state->text, "/");
    ip_text_add(&state->text, ip_without_dot_folder(name));
    return ip_text_string(&state->text);
}

static const char *keep(scan *state, const char *text) {
    return ip_arena_copy_string(&state->piece->names, text);
}

static bool read_next(void *reader, uint8_t *room, size_t size, ip_error *error) {
    return ip_archive_read(reader, room, size, error);
}

// A zip can go on after a bad member. A compressed tar has no way past it but through it.
static bool find_bytes(scan *state, const ip_entry *entry, ip_member *member, ip_error *error) {
    ip_archive_reader *reader = &state->reader;
    if (entry->lies_open) {
        member->item = (ip_item){.descriptor = reader->supply.descriptor, .offset = entry->offset, .size = entry->size};
        if (entry->offset + entry->size <= reader->supply.size)
            return true;
        ip_set_error(error, IP_ERROR_INPUT, "it ends early");
        return fail_damaged(state, "in", error);
    }
    bool too_large = entry->size > IP_LARGEST_MEMBER;
    if (too_large)
        ip_set_error(error, IP_ERROR_INPUT,
                     "the member %s has %llu bytes; only a plain tar file may hold one over 1 GiB",
                     ip_shown(entry->name).text, (unsigned long long)entry->size);
    else if (member->problem || entry->size == 0 || member->number < state->first_wanted ||
             ip_spool_add(&state->piece->spool, entry->size, read_next, reader, &member->item, error))
        return true;
    if (!reader->is_zip || error->kind != IP_ERROR_INPUT || reader->supply.failure)
        return !too_large && fail_damaged(state, "in", error);
    return (member->problem = keep(state, error->message)) || ip_fail_memory(error);
}

static bool add_member(scan *state, const ip_entry *entry, ip_member member, ip_error *error) {
    ip_piece *piece = state->piece;
    member.problem = problem_of(entry);
    member.number = state->next_number++;
    member.item.descriptor = -1;
    member.draw_key = ip_hash_name(join(state, state->archive->relative, entry->name));
    member.input = (ip_input){.path = keep(state, join(state, state->archive->path, entry->name)),
                              .relative = keep(state, entry->name),
                              .modified = entry->modified,
                              .type = IP_INPUT_MEMBER,
                              .format = ip_format_of_path(entry->name)};
    if (!member.input.path || !member.input.relative || state->text.failed ||
        !IP_MAKE_ROOM(piece->members, piece->count))
        return ip_fail_memory(error);
    if (!find_bytes(state, entry, &member, error))
        return false;
    if (member.number >= state->first_wanted)
        piece->members[piece->count++] = member;
    return true;
}

static void remember(ip_text *text, const char *name) {
    ip_text_clear(text);
    ip_text_add(text, name);
}

static bool piece_is_due(const scan *state) {
    return state->piece->count > 0 &&
           (state->piece->spool.size >= state->reading->piece_bytes || ip_supply_is_dry(&state->reader.supply));
}

static bool read_entries(scan *state, ip_piece_taker *take, void *user, ip_error *error) {
    for (ip_entry entry;;) {
        if (!ip_archive_next(&state->reader, &entry, error))
            return fail_damaged(state, "after", error);
        if (entry.type == IP_ENTRY_END)
            return true;
        remember(&state->reached, entry.name);
        entry.name += strspn(entry.name, "/");
        ip_member member = {.role = role_of(&entry)};
        if (entry.type == IP_ENTRY_SPECIAL || (entry.type == IP_ENTRY_LINK && member.role != IP_ROLE_IMAGE) ||
            (entry.type == IP_ENTRY_FOLDER && !*entry.name)) {
            state->piece->special_files++;
            continue;
        }
        if (member.role <= IP_ROLE_OTHER) {
            member.starts_sample = !state->sample.data || !ip_same_sample(state->sample.data, entry.name);
            remember(&state->sample, entry.name);
        }
        state->by_offset = state->by_offset || entry.lies_open;
        if (member.starts_sample && piece_is_due(state)) {
            ip_piece *full = state->piece, *next = new_piece(state);
            if (!next)
                return ip_fail_memory(error);
            state->piece = next;
            if (!take(user, full))
                return ip_fail(error, IP_ERROR_CANCELLED, "interrupted");
        }
        if (member.starts_sample)
            state->in_whole_samples = state->piece->count;
        if (state->sample.failed ? !ip_fail_memory(error) : !add_member(state, &entry, member, error))
            return false;
    }
}

bool ip_read_members(const ip_reading *reading, ip_input *archive, ip_piece_taker *take, void *user) {
    scan *state = calloc(1, sizeof *state);
    if (!state)
        return false;
    state->reading = reading;
    state->archive = archive;
    state->first_wanted = archive == reading->inputs->items ? reading->inputs->members_done : 0;
    state->piece = new_piece(state);
    ip_error error;
    bool whole = state->piece && open_archive(state, &error) && read_entries(state, take, user, &error);
    ip_piece *last = state->piece;
    if (last) {
        last->is_last = true;
        last->descriptor = state->reader.supply.descriptor;
        last->archive_size = state->reader.supply.size;
        // Damage in a plain tar is known before any work. In a stream, earlier pieces may be done already.
        last->count = whole ? last->count : state->by_offset ? 0 : state->in_whole_samples;
        if (!whole && ip_check_cancelled(reading->options, &last->failure))
            last->failure = error;
        take(user, last);
    }
    ip_archive_close(&state->reader);
    ip_text_free(&state->reached);
    ip_text_free(&state->sample);
    ip_text_free(&state->text);
    free(state);
    return last != NULL;
}
