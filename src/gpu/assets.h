// Assets stay on the device from batch to batch, at the far end of a queue's device region. A batch's need counts its
// assets, so there is always room for them, and one that needs the room of others pushes those out.
#pragma once

#include "core/portable.h"

IP_BEGIN_C

enum { IP_GPU_MOST_ASSETS = 64 };

typedef struct ip_gpu_asset {
    ip_bytes host;
    double serial; // of its pipeline
    size_t depth;  // from the region's end to the asset's start
    bool wanted;   // by the batch that is being prepared
} ip_gpu_asset;

typedef struct ip_gpu_assets {
    ip_gpu_asset items[IP_GPU_MOST_ASSETS];
    int count;
    size_t bytes;
} ip_gpu_assets;

static inline void ip_gpu_forget_assets(ip_gpu_assets *assets) {
    assets->count = 0;
    assets->bytes = 0;
}

// A batch names all its assets, then makes room, given what its need leaves of the region, and then places them.
void ip_gpu_want_asset(ip_gpu_assets *assets, ip_bytes host, double serial);
void ip_gpu_make_room_for_assets(ip_gpu_assets *assets, size_t spare_bytes);

// Returns the depth. `is_new` says that the asset must be copied there.
size_t ip_gpu_place_asset(ip_gpu_assets *assets, ip_bytes host, double serial, size_t rounded_size, bool *is_new);

IP_END_C
