#include "codec/jpeg/decode/symbols.h"

enum { LARGEST_DC_SIZE = 11, MOST_VALUE_BITS = 14 }; // later scans only add lower bits, so every value fits 16

static const ip_jpeg_symbol UNLISTED = {.run = IP_JPEG_BLOCK_END};

static ip_jpeg_symbol describe(const ip_jpeg_symbols *symbols, int code, int code_length, int symbol, bool positive) {
    int run = symbol / 16, size = symbol % 16;
    if (size > symbols->largest_size)
        return UNLISTED;
    bool ends = symbols->kind != IP_SCAN_FIRST_DC && size == 0 && run < 15;
    int value_bits = ends ? run : size, length = code_length + value_bits;
    int lowest_value = ends ? 1 << run : positive ? 0 : 1 - (1 << size);
    return (ip_jpeg_symbol){.length = (uint8_t)length,
                            .run = (uint8_t)(ends ? IP_JPEG_BLOCK_END : run),
                            .shift = (uint8_t)(64 - length),
                            .net_length = (int8_t)(length - run),
                            .offset = (uint16_t)(lowest_value - (code << value_bits)),
                            .run_bit = (uint16_t)(ends ? 0 : 1 << run)};
}

void ip_jpeg_build_symbols(const uint8_t *counts, const ip_jpeg_scan_header *scan, ip_jpeg_symbols *symbols) {
    ip_jpeg_list_codes(counts, &symbols->list);
    symbols->kind = scan->kind;
    symbols->largest_size = scan->kind == IP_SCAN_FIRST_DC   ? LARGEST_DC_SIZE
                            : scan->kind == IP_SCAN_FIRST_AC ? MOST_VALUE_BITS - scan->shift
                                                             : 1;
    const uint8_t *symbol = symbols->list.symbols;
    ip_jpeg_symbol *entry = symbols->lookup;
    for (int length = 1, code = 0; length < IP_JPEG_SYMBOL_BITS; length++, code *= 2)
        for (int i = 0; i < counts[length - 1]; i++, code++, symbol++)
            for (int positive = 0; positive < 2; positive++) {
                ip_jpeg_symbol described = describe(symbols, code, length, *symbol, positive);
                for (int left = 1 << (IP_JPEG_SYMBOL_BITS - length - 1); left > 0; left--)
                    *entry++ = described;
            }
    while (entry < symbols->lookup + IP_COUNT_OF(symbols->lookup))
        *entry++ = UNLISTED;
}

ip_jpeg_symbol ip_jpeg_search_symbol(const ip_jpeg_symbols *symbols, uint64_t bits) {
    int length = ip_jpeg_code_length_at(&symbols->list, bits);
    if (length > IP_JPEG_LONGEST_CODE)
        return UNLISTED;
    int code = (int)(bits >> (64 - length));
    int symbol = symbols->list.symbols[symbols->list.symbol_offsets[length] + code];
    return describe(symbols, code, length, symbol, bits << length >> 63);
}
