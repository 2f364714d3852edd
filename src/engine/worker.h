// What a worker's parts share: worker.c is its loop, worker_load.c reads an input, and worker_lane.c moves it to a GPU.
#pragma once

#include "engine/crew.h"

typedef struct ip_worker {
    ip_crew *crew;
    int number;
    ip_workshop shop;
    ip_lane *lane, *unopened_lane;
    bool lane_prepared, lane_tried;
    size_t held;          // of the budget; it stays at its peak, as the arenas do
    size_t largest_image; // the host memory that the batch's most demanding image may need
    ip_error error;
} ip_worker;

typedef struct ip_opened_input {
    ip_work request;
    int descriptor;
    size_t size;
    size_t memory; // what it needs alone, as far as that is known
} ip_opened_input;

// Reads the file and its header into `work`, which may fail. False means that there is too little memory for now.
bool ip_worker_load(ip_worker *self, ip_opened_input *file, ip_work *work);

// Takes the next step towards a GPU, once one is asked for.
bool ip_worker_follow_gpus(ip_worker *self);

// `user` is the worker.
bool ip_worker_deliver(void *user, const ip_work *work, ip_error *error);
bool ip_worker_run_on_cpu(void *user, ip_work *work, ip_error *error);
