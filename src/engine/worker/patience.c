#include "engine/worker/patience.h"

#include <math.h>

static const double NOTICED_SECONDS = 0.001;

// What one core would take for all the slow ones among the files that can be under way together, at about a quarter of
// their serial passes. Where none is put off, every worker waits for the GPU, and all cores could share that.
static double seconds_on_cores(const ip_experience *experience, const ip_crew *crew, const ip_feed *feed,
                               ip_turn turn) {
    enum { CORE_IS_FASTER = 4, FILES_IN_FLIGHT = 4 * IP_MAX_BATCH };
    double seconds_a_file = experience->usual_seconds / CORE_IS_FASTER;
    if (turn == IP_FIRST_TURN)
        return seconds_a_file * (double)feed->patience;
    return seconds_a_file * (double)ip_min_size(crew->feeds.tickets, FILES_IN_FLIGHT) / crew->options.threads;
}

ip_lane_patience ip_patience_for(const ip_experience *experience, const ip_crew *crew, const ip_feed *feed,
                                 ip_turn turn) {
    enum { UNUSUAL = 2, FILES_TO_TELL = 16 };
    ip_lane_patience patience = {INFINITY, INFINITY};
    if (turn == IP_FIRST_TURN && experience->files_seen > 0)
        patience.now_seconds = fmax(NOTICED_SECONDS, UNUSUAL * experience->usual_seconds);
    if (turn != IP_LATER_TURN && experience->files_seen >= FILES_TO_TELL)
        patience.ever_seconds = fmax(NOTICED_SECONDS, seconds_on_cores(experience, crew, feed, turn));
    return patience;
}

void ip_experience_add(ip_experience *experience, double serial_seconds) {
    enum { REMEMBERED_FILES = 256 };
    double files = (double)ip_min_size(++experience->files_seen, REMEMBERED_FILES);
    experience->usual_seconds += (serial_seconds - experience->usual_seconds) / files;
}
