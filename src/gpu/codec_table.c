#include "gpu/codec_table.h"

#include "work/lossless.h"

// Up to a row without a format.
static const ip_gpu_codec CODECS[] = {
#ifdef IP_WITH_CUDA
    {IP_FORMAT_JPEG, &ip_gpu_jpeg_decoder, &ip_gpu_jpeg_encoder},
    {IP_FORMAT_PNG, &ip_gpu_png_decoder, &ip_gpu_png_encoder, .decodes_in_large_batches = true},
    {IP_FORMAT_WEBP, &ip_gpu_webp_decoder, NULL, .decodes_in_large_batches = true},
#endif
    {IP_FORMAT_NONE},
};

const ip_gpu_codec *ip_gpu_codec_of(ip_format format) {
    for (const ip_gpu_codec *codec = CODECS; codec->format; codec++)
        if (codec->format == format)
            return codec;
    return NULL;
}

static const ip_gpu_decoder *decoder_of(const ip_header *header) {
#ifdef IP_WITH_CUDA
    if (header->plain_rows.offset)
        return &ip_gpu_plain_rows_decoder;
#endif
    const ip_gpu_codec *codec = ip_gpu_codec_of(header->format);
    return codec ? codec->decoder : NULL;
}

const ip_gpu_decoder *ip_gpu_decoder_for(ip_workshop *shop, const ip_work *work, const void **parsed,
                                         ip_gpu_need *need) {
    const ip_gpu_decoder *decoder = decoder_of(&work->header);
    *parsed = decoder ? decoder->accepts(work->input, &work->header, &shop->inputs, need) : NULL;
    return *parsed ? decoder : NULL;
}

const ip_gpu_encoder *ip_gpu_encoder_for(const ip_workshop *shop, const ip_work *work, size_t *room,
                                         ip_gpu_need *need) {
    const ip_gpu_codec *codec = ip_gpu_codec_of(work->output_format);
    ip_encode_options options = ip_work_encode_options(shop, work);
    return codec && codec->encoder && !ip_wants_coefficients(shop->recipe, work) &&
                   codec->encoder->accepts(ip_work_picture_shape(work, work->shape), &options, room, need)
               ? codec->encoder
               : NULL;
}

bool ip_gpu_would_decode(ip_workshop *shop, const ip_work *work) {
    const void *parsed;
    return ip_gpu_decoder_for(shop, work, &parsed, &(ip_gpu_need){0, 0});
}

bool ip_gpu_would_encode(const ip_workshop *shop, const ip_work *work) {
    size_t room;
    return ip_gpu_encoder_for(shop, work, &room, &(ip_gpu_need){0, 0});
}
