// Reading a ticket's bytes.
#pragma once

#include "engine/feed.h"

// Refuses a large item that is no image by its first bytes, before memory is found for all of it.
bool ip_item_could_be_image(const ip_item *item, ip_format named_format, ip_error *error);

// Into `room`, which holds the item's size. A file that has shrunk gives fewer bytes.
bool ip_item_read(const ip_item *item, uint8_t *room, ip_bytes *bytes, ip_error *error);
