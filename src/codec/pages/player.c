#include "codec/pages/player.h"

#include "codec/pages/canvas.h"

#include <pthread.h>
#include <stdlib.h>

// A frame that is drawn before anyone asks for it is kept for a while, as its worker is probably on the way.
enum { MOST_KEPT = 64, MOST_KEPT_BYTES = 64 << 20 };

typedef struct viewer {
    int number;
    const ip_image *image;
    bool is_served;
    struct viewer *next;
} viewer;

typedef struct kept_frame {
    int number;
    ip_image image;
} kept_frame;

struct ip_player {
    const ip_pages *pages;
    pthread_mutex_t lock;
    pthread_cond_t has_drawn;
    int claimed, drawn; // the last frame that a thread has taken up, and the last on the canvas
    int sound;          // frames before the one that failed
    ip_error failure;
    viewer *viewers;
    ip_arena arena;
    ip_canvas canvas;
    kept_frame kept[MOST_KEPT];
    int most_kept;
};

ip_player *ip_player_open(const ip_pages *pages) {
    ip_player *player = calloc(1, sizeof *player);
    if (!player)
        return NULL;
    player->pages = pages;
    player->sound = pages->count;
    player->most_kept = ip_max((int)ip_min_size(MOST_KEPT_BYTES / ip_image_bytes(pages->header.shape), MOST_KEPT), 2);
    pthread_mutex_init(&player->lock, NULL);
    pthread_cond_init(&player->has_drawn, NULL);
    return player;
}

void ip_player_close(ip_player *player) {
    if (!player)
        return;
    pthread_mutex_destroy(&player->lock);
    pthread_cond_destroy(&player->has_drawn);
    ip_arena_free(&player->arena);
    free(player);
}

static void hand_out(ip_player *player, int number) {
    const ip_image *shown = &player->canvas.shown;
    bool is_wanted = false;
    for (viewer *waiting = player->viewers; waiting; waiting = waiting->next) {
        if (waiting->number == number) {
            ip_image_copy(shown, waiting->image);
            is_wanted = waiting->is_served = true;
        }
    }
    kept_frame *kept = &player->kept[number % player->most_kept];
    if (is_wanted || (!kept->number && !ip_image_allocate(&kept->image, shown->shape, &player->arena, &(ip_error){0})))
        return;
    kept->number = number;
    ip_image_copy(shown, &kept->image);
}

static bool decode_frame(const ip_page *page, const ip_decode_options *options, ip_arena *arena, ip_image *patch,
                         ip_error *error) {
    ip_rect area = page->frame.area;
    ip_shape canvas = page->all->header.shape;
    *patch = (ip_image){
        .shape = {area.width, area.height, ip_color_channels(canvas.channels) + page->frame.has_alpha, canvas.sample}};
    return area.width == 0 || area.height == 0 ||
           (ip_check_size(area.width, area.height, options->max_pixels, error) &&
            ip_image_allocate(patch, patch->shape, arena, error) &&
            ip_codec_of(page->all->format)->decode_frame(page, options, arena, patch, error));
}

// With the lock held, which it lets go of meanwhile.
static void play_next(ip_player *player, const ip_decode_options *options, ip_arena *arena) {
    const ip_page *page = &player->pages->list[player->claimed++];
    ip_image patch;
    ip_error error;
    pthread_mutex_unlock(&player->lock);
    bool decoded = decode_frame(page, options, arena, &patch, &error);
    pthread_mutex_lock(&player->lock);
    while (player->drawn + 1 != page->number)
        pthread_cond_wait(&player->has_drawn, &player->lock);
    if (page->number <= player->sound) {
        if (decoded && ip_canvas_draw(&player->canvas, page, &patch, &player->arena, &error)) {
            hand_out(player, page->number);
        } else {
            player->sound = page->number - 1;
            player->failure = error;
            ip_blame_page(page->number, &player->failure);
        }
    }
    player->drawn++;
    pthread_cond_broadcast(&player->has_drawn);
}

static void play_until_served(ip_player *player, viewer *self, const ip_decode_options *options, ip_arena *arena) {
    ip_arena spare = {0}; // for the frames of others, which may be thousands
    self->next = player->viewers;
    player->viewers = self;
    while (!self->is_served && self->number <= player->sound) {
        ip_arena_reset(&spare);
        if (self->number > player->claimed)
            play_next(player, options, self->number == player->claimed + 1 ? arena : &spare);
        else if (player->claimed == player->drawn) // it has gone by
            player->claimed = player->drawn = 0;
        else
            pthread_cond_wait(&player->has_drawn, &player->lock);
    }
    viewer **link = &player->viewers;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    ip_arena_free(&spare);
}

bool ip_player_show(ip_player *player, int number, const ip_decode_options *options, ip_arena *arena,
                    const ip_image *image, ip_error *error) {
    pthread_mutex_lock(&player->lock);
    const kept_frame *kept = &player->kept[number % player->most_kept];
    viewer self = {number, image, .is_served = kept->number == number};
    if (self.is_served)
        ip_image_copy(&kept->image, image);
    else
        play_until_served(player, &self, options, arena);
    if (!self.is_served)
        *error = player->failure;
    pthread_mutex_unlock(&player->lock);
    return self.is_served;
}
