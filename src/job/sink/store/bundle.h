// An output of many samples, which appears whole or not at all: an archive, or the folder that one is unpacked into.
#pragma once

#include "job/journal/roll.h"
#include "job/sink/sample.h"
#include "job/sink/store/archive_writer.h"
#include "job/sink/tally.h"

// Zeroed, it is closed.
typedef struct ip_bundle {
    const ip_journal *journal;
    ip_tally *tally;
    char name[PATH_MAX], staged[PATH_MAX + sizeof(ip_roll_path)];
    ip_archive_kind kind; // IP_NO_ARCHIVE for a folder
    int file;
    ip_archive_writer writer;
    ip_roll roll;

    size_t samples;          // that were written
    size_t counts[IP_FATES]; // what the tally has of it, and loses unless it is finished
    uint64_t bytes;
} ip_bundle;

// `name` is below the output folder. Close it either way.
bool ip_bundle_open(ip_bundle *bundle, const ip_journal *journal, ip_tally *tally, const char *name,
                    ip_archive_kind kind, ip_error *error);

// Writes the sample unless it is left out, and notes its rows. With `whole`, folders and hidden members are written
// too.
bool ip_bundle_add(ip_bundle *bundle, ip_sample_group *sample, bool whole, ip_error *error);
bool ip_bundle_note(ip_bundle *bundle, const ip_record *row, uint64_t bytes, ip_error *error);

// Gives the output its name, and completes and appends its record. IP_ERROR_INPUT when that name cannot be had.
// `origin` is the input that all of it came from, or NULL.
bool ip_bundle_finish(ip_bundle *bundle, const ip_input *origin, bool replaces, ip_record *record, ip_error *error);
// Leaves no output, and only a roll: with `failure` as its one row, or else with the rows so far.
bool ip_bundle_give_up(ip_bundle *bundle, const ip_record *failure, ip_error *error);
void ip_bundle_close(ip_bundle *bundle);
