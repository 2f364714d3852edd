// Gathers the pages of an input, which come from any worker, in their order into one result for each of its outputs.
// From there on, an input with pages goes the way of any other.
#pragma once

#include "job/journal/record.h"
#include "job/sink/payload.h"

// What was made for one output. The record has its type, cause, outcome, sizes and pages.
typedef struct ip_product {
    int output;
    ip_record record;
    ip_payload bytes;
} ip_product;

typedef struct ip_binder ip_binder;

// Set the first three, and zero the rest.
typedef struct ip_binders {
    const ip_recipe *recipe;
    size_t memory; // for one binder; more goes to temporary files
    const char *spill_folder;

    pthread_mutex_t lock;
    LIST_HEAD(, ip_binder) open;
} ip_binders;

// Takes one page's products. With an input's last it puts those of the whole in their place, and sets `bound` to the
// binder that holds them. A failure stops the job.
bool ip_bind_page(ip_binders *binders, const ip_work *work, ip_product *products, int count, ip_binder **bound,
                  ip_error *error);

// Gives the bytes of all its products, one behind the other.
bool ip_binder_gather(ip_binder *binder, const ip_product *products, int count, ip_payload *bytes, ip_error *error);

void ip_binder_close(ip_binder *binder); // takes NULL

// Closes those that a stop has left open.
void ip_binders_clear(ip_binders *binders);
