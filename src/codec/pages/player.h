// Composes an animation for any number of threads. They decompress frames side by side, and draw them in turn.
#pragma once

#include "codec/pages/list.h"

typedef struct ip_player ip_player;

// NULL when memory runs out.
ip_player *ip_player_open(const ip_pages *pages);
void ip_player_close(ip_player *player); // takes NULL

// What shows once that frame is drawn. A message names the frame at fault, which may be an earlier one.
bool ip_player_show(ip_player *player, int number, const ip_decode_options *options, ip_arena *arena,
                    const ip_image *image, ip_error *error);
