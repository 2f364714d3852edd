#include "job/sink/pages/volume.h"

#include "codec/npy.h"
#include "core/describe.h"
#include "os/files.h"

static ip_payload held_bytes(const ip_volume *volume) {
    return (ip_payload){.memory.body = {(const uint8_t *)volume->held.data, volume->held.length}};
}

static bool append_to_file(ip_volume *volume, ip_payload bytes, ip_error *error) {
    if (!ip_spill_open(&volume->spill, error))
        return false;
    volume->file_size += ip_payload_size(&bytes);
    return ip_payload_write(&bytes, volume->spill.descriptor) || ip_spill_fail_writing(&volume->spill, error);
}

static bool hold_block(void *held, ip_bytes block) {
    ip_text_add_bytes(held, block.data, block.size);
    return !((ip_text *)held)->failed;
}

bool ip_volume_append(ip_volume *volume, const ip_payload *bytes, ip_error *error) {
    if (!volume->spill.is_open && !bytes->range.size &&
        volume->held.length + ip_payload_size(bytes) <= volume->most_memory)
        return ip_payload_visit(bytes, hold_block, &volume->held) || ip_fail_memory(error);
    bool moved = append_to_file(volume, held_bytes(volume), error);
    ip_text_free(&volume->held);
    return moved && append_to_file(volume, *bytes, error);
}

static bool check_shape(const ip_volume *volume, ip_shape shape, ip_error *error) {
    if (ip_same_shape(shape, volume->shape))
        return true;
    ip_text text = {0};
    ip_describe_shape(shape, &text);
    ip_text_add(&text, ", and the pages before it ");
    ip_describe_shape(volume->shape, &text);
    ip_set_error(error, IP_ERROR_INPUT,
                 "it comes to %s; an array needs one shape, as resize:fill=WxH and gray or rgb give",
                 ip_text_string(&text));
    ip_text_free(&text);
    return false;
}

bool ip_volume_add(ip_volume *volume, ip_record *page, const ip_encoded *bytes, int delay, ip_error *error) {
    ip_payload added = {*bytes};
    if (volume->pages++ == 0)
        volume->shape = page->outcome.shape;
    else if (volume->format == IP_FORMAT_NPY)
        added.memory.head = (ip_bytes){0};
    if (ip_volume_is_numbered(volume))
        ip_payload_digest(&added, &page->output_digest);
    return (!ip_format_is_array(volume->format) || check_shape(volume, page->outcome.shape, error)) &&
           (!volume->joiner || ip_join_page(volume->joiner, bytes, delay, &added.memory, error)) &&
           ip_volume_append(volume, &added, error);
}

bool ip_volume_finish(ip_volume *volume, ip_payload *bytes, ip_error *error) {
    uint8_t header[IP_NPY_HEADER_SIZE];
    ip_bytes start = {0};
    ip_payload end = {0};
    if (volume->format == IP_FORMAT_NPY) {
        ip_npy_write_stack_header(volume->shape, volume->pages, header);
        start = (ip_bytes){header, sizeof header};
    }
    if (volume->joiner &&
        !(ip_join_finish(volume->joiner, &end.memory.body, &start, error) && ip_volume_append(volume, &end, error)))
        return false;
    if (volume->spill.is_open) {
        *bytes = ip_payload_of((ip_item){volume->spill.descriptor, .size = volume->file_size});
        return ip_write_at(volume->spill.descriptor, start, 0) || ip_spill_fail_writing(&volume->spill, error);
    }
    if (start.size)
        memcpy(volume->held.data, start.data, start.size);
    *bytes = held_bytes(volume);
    return true;
}

void ip_volume_free(ip_volume *volume) {
    ip_joiner_close(volume->joiner);
    ip_text_free(&volume->held);
    ip_spill_close(&volume->spill);
    *volume = (ip_volume){0};
}
