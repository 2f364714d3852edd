// What the command cannot show cheaply: frames asked for in any order by many threads, and a TIFF beyond 4 GiB.
#include "codec/bytes.h"
#include "codec/pages/join.h"
#include "codec/pages/pages.h"
#include "support/test.h"

#include <pthread.h>
#include <sys/mman.h>

enum { FRAMES = 300, THREADS = 6, GIF_ROOM = 32 * FRAMES };

static const ip_decode_options OPTIONS = {.max_pixels = 1 << 20, .keep_depth = true};

static bool read_page(ip_pages *pages, ip_bytes file, int number, ip_arena *arena, ip_image *image, ip_error *error) {
    ip_header header;
    return ip_read_page_header(pages, number, &OPTIONS, arena, &header, error) &&
           ip_image_allocate(image, header.shape, arena, error) &&
           ip_decode(file, &OPTIONS, arena, &header, image, error);
}

// A black and white row, of which each frame whitens one more pixel. The frame `broken` has no codes.
static ip_bytes make_progress_bar(int broken, uint8_t *start) {
    uint8_t *at = ip_put_le16(ip_put_bytes(start, IP_LITERAL("GIF89a")), FRAMES);
    at = ip_put_bytes(at, IP_LITERAL("\1\0\x80\0\0\0\0\0\xff\xff\xff"));
    for (int number = 1; number <= FRAMES; number++) {
        at = ip_put_le16(ip_put_bytes(at, IP_LITERAL(",")), (uint32_t)number - 1);
        at = ip_put_bytes(at, IP_LITERAL("\0\0\1\0\1\0\0\2"));
        at = ip_put_bytes(at, number == broken ? IP_LITERAL("\0") : IP_LITERAL("\2\x4c\1\0"));
    }
    *at++ = ';';
    return (ip_bytes){start, (size_t)(at - start)};
}

typedef struct audience {
    ip_pages *pages;
    ip_bytes file;
    int broken, wrong;
    test_random random;
} audience;

static bool shows(const ip_image *image, int number) {
    for (int x = 0; x < FRAMES; x++)
        if (image->pixels[2 * x + 1] != (x < number ? UINT8_MAX : 0))
            return false;
    return true;
}

static void *watch(void *user) {
    audience *self = user;
    ip_arena arena = {0};
    for (int round = 0, number = 0; round < FRAMES / 2; round++, ip_arena_reset(&arena)) {
        bool jumps = random_between(&self->random, 0, 19) == 0;
        number = (number + random_between(&self->random, 0, jumps ? FRAMES : THREADS)) % FRAMES;
        ip_image image;
        ip_error error;
        if (read_page(self->pages, self->file, number + 1, &arena, &image, &error))
            self->wrong += number + 1 >= self->broken || !shows(&image, number + 1);
        else
            self->wrong += number + 1 < self->broken || !strstr(error.message, "page 200: ");
    }
    ip_arena_free(&arena);
    return NULL;
}

static void watch_together(int broken) {
    uint8_t room[GIF_ROOM];
    ip_bytes file = make_progress_bar(broken, room);
    ip_error error;
    ip_pages *pages = ip_pages_open(file, &OPTIONS, &error);
    assert_succeeds(pages, error);
    assert_int_equal(ip_pages_count(pages), FRAMES);
    test_random random = random_start();
    audience audiences[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        audiences[i] = (audience){pages, file, broken, .random = {random_next(&random)}};
        assert_int_equal(pthread_create(&threads[i], NULL, watch, &audiences[i]), 0);
    }
    int wrong = 0;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        wrong += audiences[i].wrong;
    }
    ip_pages_close(pages);
    assert_int_equal(wrong, 0);
}

static void test_frames_come_in_any_order(void **state) {
    (void)state;
    watch_together(FRAMES + 1);
}

static void test_a_damaged_frame_fails_itself_and_those_after_it(void **state) {
    (void)state;
    watch_together(200);
}

// Each page claims a body of 2 GiB, of which only the start is ever touched.
static void test_a_tiff_grows_into_bigtiff(void **state) {
    (void)state;
#ifndef IP_WITH_TIFF
    skip();
#endif
    enum { PAGES = 3 };
    const size_t claimed = (size_t)2 << 30, room = (PAGES + 1) * claimed;
    uint8_t *file = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (file == MAP_FAILED)
        skip();
    ip_arena arena = {0};
    ip_error error;
    test_random random = random_start();
    ip_joiner *joiner = ip_joiner_open(IP_FORMAT_TIFF, 0, true, &error);
    ip_image images[PAGES], image = {0};
    uint8_t *at = file;
    for (int i = 0; i < PAGES; i++) {
        images[i] = random_image(&random, 16, 5 + i, 1 + i, CONTENT_NOISE, &arena);
        ip_encoded page, piece;
        assert_succeeds(ip_encode(&images[i], &(ip_metadata){.dpi_x = 300, .dpi_y = 200 + i},
                                  &(ip_encode_options){.format = IP_FORMAT_TIFF}, &arena, &page, &error),
                        error);
        assert_succeeds(ip_join_page(joiner, &(ip_encoded){page.head, {page.body.data, claimed}}, 0, &piece, &error),
                        error);
        at = ip_put_bytes(at, piece.head);
        ip_put_bytes(at, page.body);
        at += piece.body.size;
    }
    ip_bytes end, start;
    assert_succeeds(ip_join_finish(joiner, &end, &start, &error), error);
    ip_bytes joined = {file, (size_t)(ip_put_bytes(at, end) - file)};
    ip_put_bytes(file, start);
    ip_joiner_close(joiner);

    assert_memory_equal(file, "II+\0", 4);
    ip_pages *pages = ip_pages_open(joined, &OPTIONS, &error);
    assert_succeeds(pages, error);
    assert_int_equal(ip_pages_count(pages), PAGES);
    for (int i = 0; i < PAGES; i++) {
        ip_header header;
        assert_succeeds(ip_read_page_header(pages, i + 1, &OPTIONS, &arena, &header, &error), error);
        assert_int_equal((int)header.metadata.dpi_y, 200 + i);
        assert_succeeds(read_page(pages, joined, i + 1, &arena, &image, &error), error);
        assert_memory_equal(image.pixels, images[i].pixels, ip_dense_bytes(images[i].shape));
    }
    ip_pages_close(pages);
    ip_arena_free(&arena);
    munmap(file, room);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_frames_come_in_any_order),
                                       cmocka_unit_test(test_a_damaged_frame_fails_itself_and_those_after_it),
                                       cmocka_unit_test(test_a_tiff_grows_into_bigtiff)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
