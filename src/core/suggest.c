#include "core/suggest.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_WORD = 32 };

// Insertions, deletions, replacements and swaps of neighbours, without regard to letter case.
static int edit_distance(const char *word, int word_length, const char *name, int name_length) {
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= word_length; i++) {
        for (int j = 0; j <= name_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int letter = tolower((unsigned char)word[i - 1]);
            int best = ip_min(ip_min(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + (letter != name[j - 1]));
            if (i > 1 && j > 1 && letter == name[j - 2] && tolower((unsigned char)word[i - 2]) == name[j - 1])
                best = ip_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[word_length][name_length];
}

void ip_suggest(ip_suggestion *suggestion, const char *name) {
    size_t name_length = strlen(name);
    if (suggestion->length > LONGEST_WORD || name_length > LONGEST_WORD)
        return;
    int distance = edit_distance(suggestion->word, (int)suggestion->length, name, (int)name_length);

    // "hist" and "grayscale" are far by edits, yet plainly mean the name that they begin like.
    size_t common = ip_min_size(suggestion->length, name_length);
    if (common >= 3 && strncasecmp(suggestion->word, name, common) == 0)
        distance = ip_min(distance, 2);

    int tolerated = ip_max(2, (int)suggestion->length / 2);
    bool near = distance <= tolerated && distance < (int)name_length;
    if (near && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = name;
        suggestion->distance = distance;
    }
}
