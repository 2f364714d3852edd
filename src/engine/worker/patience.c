#include "engine/worker/patience.h"

#include <math.h>

static const double NOTICED_SECONDS = 0.001;

// A core takes about a quarter of a file's serial pass. So in this time the cores would decode all the slow ones among
// the files that can be under way together.
static double seconds_on_cores(const ip_experience *experience, const ip_crew *crew, size_t together) {
    enum { CORE_IS_FASTER = 4 };
    return experience->usual_seconds * (double)together / CORE_IS_FASTER / crew->options.threads;
}

ip_lane_patience ip_patience_for(const ip_experience *experience, const ip_crew *crew, const ip_feed *feed,
                                 ip_turn turn) {
    enum { UNUSUAL = 2, FILES_TO_TELL = 16, FILES_IN_FLIGHT = 4 * IP_MAX_BATCH };
    ip_lane_patience patience = {INFINITY, INFINITY};
    if (turn == IP_FIRST_TURN && experience->files_seen > 0)
        patience.now_seconds = fmax(NOTICED_SECONDS, UNUSUAL * experience->usual_seconds);
    size_t together = turn == IP_FIRST_TURN ? feed->patience : ip_min_size(crew->feeds.tickets, FILES_IN_FLIGHT);
    if (turn != IP_LATER_TURN && experience->files_seen >= FILES_TO_TELL)
        patience.ever_seconds = fmax(NOTICED_SECONDS, seconds_on_cores(experience, crew, together));
    return patience;
}

void ip_experience_add(ip_experience *experience, double serial_seconds) {
    enum { REMEMBERED_FILES = 256 };
    double files = (double)ip_min_size(++experience->files_seen, REMEMBERED_FILES);
    experience->usual_seconds += (serial_seconds - experience->usual_seconds) / files;
}
