// Huffman tables that are fitted to one picture, as in annex K.2 of ITU-T T.81, with libjpeg's choice among ties.
// The two sorts go by rank, so that the GPU can give each symbol a thread.
#pragma once

#include "codec/jpeg/frame.h"

enum {
    IP_JPEG_MOST_SYMBOLS = 162,                     // 16 runs of 10 sizes, the end of a block, and 16 zeros
    IP_JPEG_MOST_LEAVES = IP_JPEG_MOST_SYMBOLS + 1, // with the one below
    IP_JPEG_RESERVED_SYMBOL = 256,                  // counts once, and takes the code of all ones out of use
    IP_JPEG_KEY_SHIFT = 9,                          // a key is a number above a symbol
    IP_JPEG_KEY_SYMBOL = (1 << IP_JPEG_KEY_SHIFT) - 1,
    IP_JPEG_DEEPEST_LEAF = 80, // no picture has symbols enough for a tree this deep
};

// As a DHT segment holds it.
typedef struct ip_jpeg_fitted_table {
    uint8_t counts[IP_JPEG_LONGEST_CODE], symbols[IP_JPEG_MOST_SYMBOLS];
} ip_jpeg_fitted_table;

typedef struct ip_jpeg_fitted_codes {
    ip_jpeg_fitted_table of[2][IP_JPEG_CODE_CLASSES]; // luma and chroma
} ip_jpeg_fitted_codes;

typedef struct ip_jpeg_code_tree {
    int leaves;
    uint64_t keys[IP_JPEG_MOST_LEAVES];      // in no order: first by weight, and later by depth
    uint64_t nodes[2 * IP_JPEG_MOST_LEAVES]; // the leaves by weight, then the inner nodes as they are made
    uint16_t parents[2 * IP_JPEG_MOST_LEAVES];
    uint8_t depths[2 * IP_JPEG_MOST_LEAVES], at_depth[IP_JPEG_DEEPEST_LEAF];
} ip_jpeg_code_tree;

// Of two symbols that are equally common, the higher counts as lighter.
IP_SHARED uint64_t ip_jpeg_weight_key(uint64_t count, int symbol) {
    return count << IP_JPEG_KEY_SHIFT | (uint64_t)(IP_JPEG_RESERVED_SYMBOL - symbol);
}

IP_SHARED int ip_jpeg_rank_of(const ip_jpeg_code_tree *tree, int leaf) {
    int rank = 0;
    for (int other = 0; other < tree->leaves; other++)
        rank += tree->keys[other] < tree->keys[leaf];
    return rank;
}

// The first step, for each leaf, once `leaves` and `keys` are set.
IP_SHARED void ip_jpeg_sort_leaf(ip_jpeg_code_tree *tree, int leaf) {
    tree->nodes[ip_jpeg_rank_of(tree, leaf)] = tree->keys[leaf];
}

// Inner nodes are made in the order of their keys, so the lightest node is the first of them or the first leaf left.
IP_SHARED void ip_jpeg_join_nodes(ip_jpeg_code_tree *tree) {
    int leaves = tree->leaves, leaf = 0, inner = leaves;
    for (int made = leaves; made < 2 * leaves - 1; made++) {
        uint64_t key = 0;
        for (int child = 0; child < 2; child++) {
            bool takes_leaf = leaf < leaves && (inner == made || tree->nodes[leaf] < tree->nodes[inner]);
            int lightest = takes_leaf ? leaf++ : inner++;
            tree->parents[lightest] = (uint16_t)made;
            key += child == 0 ? tree->nodes[lightest] : tree->nodes[lightest] & ~(uint64_t)IP_JPEG_KEY_SYMBOL;
        }
        tree->nodes[made] = key;
    }
}

// Of two leaves that are too deep, one takes their parent's place, and the other pairs up with a shallower leaf.
IP_SHARED void ip_jpeg_limit_depths(uint8_t *at_depth, int deepest) {
    for (int depth = deepest; depth > IP_JPEG_LONGEST_CODE; depth--)
        while (at_depth[depth] > 0) {
            int shallower = depth - 2;
            while (at_depth[shallower] == 0)
                shallower--;
            at_depth[depth] -= 2;
            at_depth[depth - 1]++;
            at_depth[shallower + 1] += 2;
            at_depth[shallower]--;
        }
}

// The second step, once.
IP_SHARED void ip_jpeg_count_codes(ip_jpeg_code_tree *tree, ip_jpeg_fitted_table *table) {
    ip_jpeg_join_nodes(tree);
    int root = 2 * tree->leaves - 2;
    tree->depths[root] = 0;
    for (int node = root - 1; node >= 0; node--)
        tree->depths[node] = (uint8_t)(tree->depths[tree->parents[node]] + 1);
    for (int depth = 0; depth < IP_JPEG_DEEPEST_LEAF; depth++)
        tree->at_depth[depth] = 0;
    for (int leaf = 0; leaf < tree->leaves; leaf++) {
        uint64_t symbol = IP_JPEG_RESERVED_SYMBOL - (tree->nodes[leaf] & IP_JPEG_KEY_SYMBOL);
        tree->keys[leaf] = (uint64_t)tree->depths[leaf] << IP_JPEG_KEY_SHIFT | symbol;
        tree->at_depth[tree->depths[leaf]]++;
    }
    int deepest = tree->depths[0]; // the reserved symbol's
    ip_jpeg_limit_depths(tree->at_depth, deepest);
    tree->at_depth[ip_min(deepest, IP_JPEG_LONGEST_CODE)]--;
    for (int length = 1; length <= IP_JPEG_LONGEST_CODE; length++)
        table->counts[length - 1] = tree->at_depth[length];
}

// The last step, for each leaf.
IP_SHARED void ip_jpeg_list_symbol(const ip_jpeg_code_tree *tree, int leaf, ip_jpeg_fitted_table *table) {
    int symbol = (int)(tree->keys[leaf] & IP_JPEG_KEY_SYMBOL);
    if (symbol != IP_JPEG_RESERVED_SYMBOL)
        table->symbols[ip_jpeg_rank_of(tree, leaf)] = (uint8_t)symbol;
}
