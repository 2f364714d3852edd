// Gathers results and members, in order, into samples. It judges each sample, and hands it to the store and the rows.
#pragma once

#include "job/sink/rows/rows.h"

// Set the rows, the worker and the spool's settings, and zero the rest.
typedef struct ip_gatherer {
    ip_rows *rows;
    int worker; // the number under which it puts files
    ip_spool spool;
    ip_sample_group sample;
} ip_gatherer;

// The part is borrowed until the sample ends, or is held. Under --fail-fast, a failure gives IP_ERROR_INPUT.
bool ip_gatherer_add(ip_gatherer *gatherer, const ip_input *origin, ip_part part, ip_error *error);
// Copies what one part of the sample has borrowed.
bool ip_gatherer_hold(ip_gatherer *gatherer, size_t part, ip_error *error);
bool ip_gatherer_end_sample(ip_gatherer *gatherer, ip_error *error);
bool ip_gatherer_end_archive(ip_gatherer *gatherer, const ip_piece *last, ip_error *error);
void ip_gatherer_free(ip_gatherer *gatherer);

// Tells the failure at once, since its sample and its archive will never be whole. Always false.
bool ip_fail_fast(ip_rows *rows, const ip_input *input, ip_record *row, ip_error *error);
