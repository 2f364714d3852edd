#include "codec/jpeg/encode/codes.h"

#include "codec/jpeg/standard_tables.h"

static int first_code(int chroma, int ac) {
    return chroma * IP_JPEG_TABLE_CODES + (ac ? 0 : IP_JPEG_DC_CODES);
}

// That of the positive values. The negative ones' follows it.
static int code_of(int symbol) {
    return symbol / 16 * IP_JPEG_VALUE_CLASSES + symbol % 16 * 2;
}

static void fit_table(const uint64_t *counts, int symbols, ip_jpeg_fitted_table *table) {
    ip_jpeg_code_tree tree = {.leaves = 1, .keys = {ip_jpeg_weight_key(1, IP_JPEG_RESERVED_SYMBOL)}};
    for (int symbol = 0; symbol < symbols; symbol++) {
        uint64_t count = counts[code_of(symbol)] + counts[code_of(symbol) + 1];
        if (count)
            tree.keys[tree.leaves++] = ip_jpeg_weight_key(count, symbol);
    }
    for (int leaf = 0; leaf < tree.leaves; leaf++)
        ip_jpeg_sort_leaf(&tree, leaf);
    ip_jpeg_count_codes(&tree, table);
    for (int leaf = 0; leaf < tree.leaves; leaf++)
        ip_jpeg_list_symbol(&tree, leaf, table);
}

void ip_jpeg_fit_codes(const uint64_t *counts, ip_jpeg_fitted_codes *fitted) {
    for (int chroma = 0; chroma < 2; chroma++)
        for (int ac = 0; ac < IP_JPEG_CODE_CLASSES; ac++)
            fit_table(counts + first_code(chroma, ac), ac ? 256 : 16, &fitted->of[chroma][ac]);
}

static void set_table(const uint8_t *counts, const uint8_t *symbol, ip_jpeg_code *codes) {
    for (int length = 1, code = 0; length <= IP_JPEG_LONGEST_CODE; length++, code *= 2)
        for (int i = 0; i < counts[length - 1]; i++, symbol++, code++) {
            int size = *symbol % 16;
            ip_jpeg_code *pair = &codes[code_of(*symbol)];
            pair[0] = (ip_jpeg_code){code << size, (uint32_t)(length + size)};
            pair[1] = (ip_jpeg_code){((code + 1) << size) - 1, (uint32_t)(length + size)};
        }
}

void ip_jpeg_set_codes(const ip_jpeg_fitted_codes *fitted, ip_jpeg_code *codes) {
    for (int chroma = 0; chroma < 2; chroma++)
        for (int ac = 0; ac < IP_JPEG_CODE_CLASSES; ac++) {
            const uint8_t *definition =
                fitted ? (const uint8_t *)&fitted->of[chroma][ac] : ip_jpeg_standard_huffman(chroma, ac).data;
            set_table(definition, definition + IP_JPEG_LONGEST_CODE, codes + first_code(chroma, ac));
        }
}
