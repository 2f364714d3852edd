#include "resize/sums.h"
#include "resize/weights.h"

IP_SPECIALISED void fill_taps(ip_tap_table *table, const ip_resize_pass *pass, bool along_rows, ip_filter filter) {
    ip_resize_pass parameters = *pass; // which the compiler then knows to stay the same
    parameters.filter = filter;
    for (int target = 0; target < parameters.axis.count; target++) {
        ip_weigher weigher = ip_weigher_of(&parameters, ip_listed_weights(pass), target);
        ip_taps *taps = (ip_taps *)ip_taps_at(table, target);
        unsigned lead = along_rows ? (unsigned)weigher.span.first % IP_GROUP_TAPS : 0;
        *taps = (ip_taps){weigher.span.first, weigher.span.count, (int)lead};
        for (int offset = 0; offset < weigher.span.count; offset++)
            ip_set_weight((ip_word_weights *)ip_weights_of(taps), lead + (unsigned)offset,
                          ip_weight_at(&weigher, offset));
    }
}

static void fill_table(ip_tap_table *table, const ip_resize_pass *pass, bool along_rows) {
    memset(table + 1, 0, (size_t)pass->axis.count * table->pitch);
    if (pass->filter == IP_LANCZOS)
        fill_taps(table, pass, along_rows, IP_LANCZOS);
    else if (pass->filter == IP_BILINEAR)
        fill_taps(table, pass, along_rows, IP_BILINEAR);
    else
        fill_taps(table, pass, along_rows, pass->filter);
}

const ip_tap_table *IP_VARIANT(ip_tap_table_of)(const ip_resize_pass *pass, bool along_rows) {
    ip_tap_table *table = ip_table_room(pass);
    if (table->form == IP_WORD_TAPS)
        return table;
    pthread_mutex_lock(&table->lock);
    if (table->form != IP_WORD_TAPS)
        fill_table(table, pass, along_rows);
    table->form = IP_WORD_TAPS;
    pthread_mutex_unlock(&table->lock);
    return table;
}
