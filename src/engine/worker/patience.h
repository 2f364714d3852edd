// Where a file goes that would hold up a GPU batch, by what a worker has seen of such files.
#pragma once

#include "engine/crew.h"
#include "gpu/lane.h"

typedef enum ip_turn {
    IP_FIRST_TURN, // it may be put off
    IP_ONLY_TURN,  // a client waits for it, or its bytes will not be there twice
    IP_LATER_TURN, // it was put off
} ip_turn;

typedef struct ip_experience {
    double usual_seconds; // of a file's serial pass on the GPU, lately
    size_t files_seen;
} ip_experience;

ip_lane_patience ip_patience_for(const ip_experience *experience, const ip_crew *crew, const ip_feed *feed,
                                 ip_turn turn);

void ip_experience_add(ip_experience *experience, double serial_seconds);
