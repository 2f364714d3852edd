#include "gpu/assets.h"

static ip_gpu_asset *find(ip_gpu_assets *assets, ip_bytes host, double serial) {
    for (ip_gpu_asset *item = assets->items; item < assets->items + assets->count; item++)
        if (item->host.data == host.data && item->host.size == host.size && item->serial == serial)
            return item;
    return NULL;
}

void ip_gpu_want_asset(ip_gpu_assets *assets, ip_bytes host, double serial) {
    ip_gpu_asset *item = find(assets, host, serial);
    if (item)
        item->wanted = true;
}

void ip_gpu_make_room_for_assets(ip_gpu_assets *assets, size_t spare_bytes) {
    size_t unwanted = assets->bytes, above = 0;
    for (ip_gpu_asset *item = assets->items; item < assets->items + assets->count; item++) {
        unwanted -= item->wanted ? item->depth - above : 0;
        above = item->depth;
        item->wanted = false;
    }
    if (unwanted > spare_bytes || assets->count == IP_GPU_MOST_ASSETS)
        ip_gpu_forget_assets(assets);
}

size_t ip_gpu_place_asset(ip_gpu_assets *assets, ip_bytes host, double serial, size_t rounded_size, bool *is_new) {
    const ip_gpu_asset *item = find(assets, host, serial);
    *is_new = !item;
    if (item)
        return item->depth;
    assets->bytes += rounded_size;
    if (assets->count < IP_GPU_MOST_ASSETS)
        assets->items[assets->count++] = (ip_gpu_asset){host, serial, assets->bytes, false};
    return assets->bytes;
}
