// From a strip's census to its Huffman code and block header, on both devices.
#pragma once

#include "codec/png/fast.h"

enum {
    IP_PNG_SYMBOLS = 288,        // deflate's literals and lengths, padded for vector loops
    IP_PNG_STATED_SYMBOLS = 285, // up to the longest run's
    IP_PNG_LONGEST_CODE = 12,    // so that a code and its length share 16 bits
    IP_PNG_CODE_MASK = (1 << IP_PNG_LONGEST_CODE) - 1,
    IP_PNG_SYMBOL_BITS = 9,
    IP_PNG_HEADER_WORDS = 40,  // 71 bits, and at most four for each of 287 lengths
    IP_PNG_UNUSED = INT32_MAX, // the key of a symbol that gets no code
};

typedef struct ip_png_census {
    uint32_t counts[IP_PNG_SYMBOLS]; // of the literals an estimate, of the runs exact
    uint32_t literal_groups;
    bool has_repeats;
    uint32_t spread; // the OR of r ^ (r << 1) over all bytes: its top bit tells how many bits the signed r needs
} ip_png_census;

typedef struct ip_png_bits {
    uint32_t bits, length; // the first bit is the lowest
} ip_png_bits;

typedef struct ip_png_code {
    uint16_t symbols[IP_PNG_SYMBOLS];     // length << IP_PNG_LONGEST_CODE | bits
    ip_png_bits runs[IP_PNG_SPAN_GROUPS]; // by groups - 1
    uint32_t header[IP_PNG_HEADER_WORDS];
    uint32_t header_bits;
} ip_png_code;

// Apart from the code, so that a kernel can keep it in shared memory.
typedef struct ip_png_tree {
    int32_t keys[IP_PNG_SYMBOLS], sorted[IP_PNG_SYMBOLS];
    int32_t weights[IP_PNG_SYMBOLS]; // of the inner nodes
    uint16_t parents[IP_PNG_SYMBOLS];
    uint8_t lengths[IP_PNG_SYMBOLS];
    int per_length[IP_PNG_LONGEST_CODE + 1];
    uint32_t next_code[IP_PNG_LONGEST_CODE + 1];
} ip_png_tree;

// Every match has distance 1 and fewer than 258 bytes.
IP_SHARED int ip_png_match_extra_bits(int length) {
    return (length > 10) + (length > 18) + (length > 34) + (length > 66) + (length > 130);
}

IP_SHARED int ip_png_match_symbol(int length) {
    int extra_bits = ip_png_match_extra_bits(length);
    return IP_PNG_END_OF_BLOCK + 1 + 4 * extra_bits + ((length - 3) >> extra_bits);
}

// What follows a match's symbol. The last bit is the distance's code, a zero.
IP_SHARED ip_png_bits ip_png_match_tail(int length) {
    uint32_t extra_bits = (uint32_t)ip_png_match_extra_bits(length);
    ip_png_bits tail = {(uint32_t)(length - 3) & ((1U << extra_bits) - 1), extra_bits + 1};
    return tail;
}

// A run is a literal zero and a match of the rest.
IP_SHARED int ip_png_run_symbol(int groups) {
    return ip_png_match_symbol(groups * IP_PNG_GROUP - 1);
}

// All of a strip's bytes, read as signed, lie in [-reach, reach).
IP_SHARED int ip_png_reach(const ip_png_census *census) {
    int reach = 8;
    while (census->spread >= 2U * (uint32_t)reach)
        reach *= 2;
    return reach;
}

// Orders the symbols by weight. A symbol that the sample may have missed gets a code too. No weight is less than the
// longest code deserves, which leaves the length limit little to mend.
IP_SHARED int32_t ip_png_symbol_key(const ip_png_census *census, int reach, int symbol) {
    int count = (int)census->counts[symbol];
    bool literal = symbol < 256 && (symbol < reach || symbol >= 256 - reach);
    bool repeat =
        symbol >= ip_png_match_symbol(IP_PNG_SHORTEST_REPEAT) && symbol <= ip_png_match_symbol(IP_PNG_GROUP - 1);
    bool possible = literal || symbol == IP_PNG_END_OF_BLOCK || (repeat && census->has_repeats);
    int least = 1 + (int)(census->literal_groups * IP_PNG_GROUP >> IP_PNG_LONGEST_CODE);
    return count || possible ? ip_max(count, least) << IP_PNG_SYMBOL_BITS | symbol : (int32_t)IP_PNG_UNUSED;
}

// One step of a sort that has no branches to mispredict and that threads can share. False for an unused symbol.
IP_SHARED bool ip_png_place_symbol(ip_png_tree *tree, int symbol) {
    int32_t key = tree->keys[symbol];
    tree->lengths[symbol] = 0;
    if (key == IP_PNG_UNUSED)
        return false;
    int rank = 0;
    for (int other = 0; other < IP_PNG_SYMBOLS; other++)
        rank += tree->keys[other] < key;
    tree->sorted[rank] = key;
    return true;
}

// Huffman's algorithm with two queues: the sorted leaves, and the inner nodes in the order of their making.
IP_SHARED void ip_png_join_nodes(ip_png_tree *tree, int used) {
    int leaf = 0, inner = 0;
    for (int node = 0; node < used - 1; node++) {
        int32_t weight = 0;
        for (int child = 0; child < 2; child++) {
            int32_t leaf_weight = leaf < used ? tree->sorted[leaf] >> IP_PNG_SYMBOL_BITS : INT32_MAX;
            if (inner < node && tree->weights[inner] < leaf_weight) {
                weight += tree->weights[inner];
                tree->parents[inner++] = (uint16_t)node;
            } else {
                weight += leaf_weight;
                leaf++;
            }
        }
        tree->weights[node] = weight;
    }
}

// Walks down from the root, where each inner node splits a leaf in two. One that would pass the limit splits the
// deepest leaf that can be split instead, so the code stays complete.
IP_SHARED void ip_png_count_lengths(ip_png_tree *tree, int used) {
    int32_t *depths = tree->weights;
    for (int length = 0; length <= IP_PNG_LONGEST_CODE; length++)
        tree->per_length[length] = length == 0;
    for (int node = used - 2; node >= 0; node--) {
        depths[node] = node == used - 2 ? 0 : depths[tree->parents[node]] + 1;
        int depth = ip_min(depths[node], IP_PNG_LONGEST_CODE - 1);
        while (!tree->per_length[depth])
            depth--;
        tree->per_length[depth]--;
        tree->per_length[depth + 1] += 2;
    }
}

IP_SHARED void ip_png_assign_codes(ip_png_tree *tree, ip_png_code *code) {
    for (int length = IP_PNG_LONGEST_CODE, rank = 0; length > 0; length--)
        for (int left = tree->per_length[length]; left > 0; left--)
            tree->lengths[tree->sorted[rank++] & ((1 << IP_PNG_SYMBOL_BITS) - 1)] = (uint8_t)length;
    uint32_t first = 0;
    for (int length = 1; length <= IP_PNG_LONGEST_CODE; length++) {
        tree->next_code[length] = first;
        first = (first + (uint32_t)tree->per_length[length]) << 1;
    }
    for (int symbol = 0; symbol < IP_PNG_SYMBOLS; symbol++) {
        int length = tree->lengths[symbol];
        uint32_t bits = length ? ip_png_reversed(tree->next_code[length]++, length) : 0;
        code->symbols[symbol] = (uint16_t)((uint32_t)length << IP_PNG_LONGEST_CODE | bits);
    }
}

IP_SHARED ip_png_bits ip_png_symbol_bits(const ip_png_code *code, int symbol) {
    uint32_t entry = code->symbols[symbol];
    ip_png_bits bits = {entry & IP_PNG_CODE_MASK, entry >> IP_PNG_LONGEST_CODE};
    return bits;
}

IP_SHARED ip_png_bits ip_png_joined(ip_png_bits first, ip_png_bits second) {
    ip_png_bits both = {first.bits | second.bits << first.length, first.length + second.length};
    return both;
}

IP_SHARED ip_png_bits ip_png_match_bits(const ip_png_code *code, int length) {
    return ip_png_joined(ip_png_symbol_bits(code, ip_png_match_symbol(length)), ip_png_match_tail(length));
}

typedef struct ip_png_header_writer {
    uint32_t *words;
    uint64_t pending;
    uint32_t position;
} ip_png_header_writer;

IP_SHARED void ip_png_add_to_header(ip_png_header_writer *writer, uint32_t bits, uint32_t length) {
    uint32_t used = writer->position % 32;
    writer->pending |= (uint64_t)bits << used;
    writer->words[writer->position / 32] = (uint32_t)writer->pending;
    if (used + length >= 32)
        writer->pending >>= 32;
    writer->position += length;
}

// The lengths 0 to 12 and the three repeat symbols are sixteen, so each gets four bits, in their order.
enum { IP_PNG_REPEAT = 13, IP_PNG_FEW_ZEROS, IP_PNG_MANY_ZEROS };

IP_SHARED void ip_png_add_length_symbol(ip_png_header_writer *writer, int symbol, int extra, uint32_t extra_bits) {
    ip_png_add_to_header(writer, ip_png_reversed((uint32_t)symbol, 4) | (uint32_t)extra << 4, 4 + extra_bits);
}

IP_SHARED void ip_png_add_lengths(ip_png_header_writer *writer, int length, int count) {
    if (length) {
        ip_png_add_length_symbol(writer, length, 0, 0);
        count--;
    }
    while (count >= 3) {
        int taken = ip_min(count, length ? 6 : 138);
        if (length)
            ip_png_add_length_symbol(writer, IP_PNG_REPEAT, taken - 3, 2);
        else if (taken <= 10)
            ip_png_add_length_symbol(writer, IP_PNG_FEW_ZEROS, taken - 3, 3);
        else
            ip_png_add_length_symbol(writer, IP_PNG_MANY_ZEROS, taken - 11, 7);
        count -= taken;
    }
    for (; count > 0; count--)
        ip_png_add_length_symbol(writer, length, 0, 0);
}

IP_SHARED void ip_png_write_header(const uint8_t *lengths, ip_png_code *code) {
    ip_png_header_writer writer = {code->header, 0, 0};
    // Not the last block; dynamic codes; the counts of symbols, of distances and of code length codes.
    ip_png_add_to_header(&writer, 2 << 1 | (IP_PNG_STATED_SYMBOLS - 257) << 3 | (2 - 1) << 8 | (18 - 4) << 13, 17);
    // In deflate's order, 13 and 14 are the 15th and the 17th.
    for (int place = 0; place < 18; place++)
        ip_png_add_to_header(&writer, place == 14 || place == 16 ? 0 : 4, 3);
    for (int first = 0, end = 0; first < IP_PNG_STATED_SYMBOLS; first = end) {
        while (end < IP_PNG_STATED_SYMBOLS && lengths[end] == lengths[first])
            end++;
        ip_png_add_lengths(&writer, lengths[first], end - first);
    }
    // Only distance 1 occurs, but some decoders refuse a code with one symbol.
    ip_png_add_lengths(&writer, 1, 2);
    code->header[writer.position / 32] = (uint32_t)writer.pending;
    code->header_bits = writer.position;
}

// After every symbol was placed; `used` of them have a key.
IP_SHARED void ip_png_build_code(ip_png_tree *tree, int used, ip_png_code *code) {
    ip_png_join_nodes(tree, used);
    ip_png_count_lengths(tree, used);
    ip_png_assign_codes(tree, code);
    for (int groups = 1; groups <= IP_PNG_SPAN_GROUPS; groups++)
        code->runs[groups - 1] =
            ip_png_joined(ip_png_symbol_bits(code, 0), ip_png_match_bits(code, groups * IP_PNG_GROUP - 1));
    ip_png_write_header(tree->lengths, code);
}
