#include "codec/pages/list.h"

#include "core/array.h"
#include "os/mapping.h"

bool ip_blame_page(int number, ip_error *error) {
    ip_prefix_error(error, "page %d: ", number);
    return false;
}

bool ip_pages_add(ip_pages *pages, ip_page page, ip_error *error) {
    if (pages->count == IP_MAX_PAGES)
        return ip_fail_input(error, "it is over the limit of %d pages or frames a file", IP_MAX_PAGES);
    if (!IP_MAKE_ROOM(pages->list, (size_t)pages->count))
        return ip_fail_memory(error);
    page.all = pages;
    page.number = pages->count + 1;
    pages->list[pages->count++] = page;
    // The kernel brings in much more than a directory's few bytes.
    enum { PAGES_BETWEEN_SHEDDING = 16 };
    if (pages->mapping && pages->count % PAGES_BETWEEN_SHEDDING == 0)
        ip_mapping_shed(pages->mapping);
    return true;
}
