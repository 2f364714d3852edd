"""However a file states its colours, alpha and orientation, the result looks so, and its metadata is true."""

import io
import struct
import zlib

import numpy as np
import pytest
from converting import assert_close, assert_decodes, convert, opened, pixels_of
from handmade import bmp, exif, hex_chunk, noise, p3_profile, png_chunk, psd, saved, tiff, with_chunks, with_meta, xmp
from PIL import Image, ImageCms, ImageOps, features
from PIL.TiffImagePlugin import IFDRational

needs_avif = pytest.mark.skipif("avif" not in features.get_supported(), reason="this Pillow writes no AVIF")
DETAILS, RULES, COLOR_SPACE, GAMMA = 34665, 40965, 40961, 42240
GREEN = Image.new("RGB", (8, 8), (90, 160, 71))
D65 = (0.3127, 0.329)
SRGB, ADOBE = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06), (0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)


def to_xyz(primaries):
    def column(x, y):
        return np.array([x, y, 1 - x - y]) / y

    matrix = np.array([column(*primaries[at : at + 2]) for at in (0, 2, 4)]).T
    return matrix * np.linalg.solve(matrix, column(*D65))


def shown(primaries=SRGB, power=None, levels=None):
    """GREEN in sRGB, by the definitions."""
    levels = np.array(levels or GREEN.getpixel((0, 0))) / 255
    light = levels**power if power else ((levels + 0.055) / 1.055) ** 2.4
    light = np.clip(np.linalg.solve(to_xyz(SRGB), to_xyz(primaries) @ light), 0, 1)
    return np.full(
        (8, 8, 3), np.rint(255 * np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055))
    )


def avif(picture, **options):
    return saved(picture, "AVIF", speed=10, max_threads=1, quality=100, **{"subsampling": "4:4:4"} | options)


def coded_avif(picture, primaries, curve):
    return avif(picture).replace(b"nclx\0\1\0\x0d", b"nclx" + struct.pack(">HH", primaries, curve))


def adobe_exif():
    tags = Image.Exif()
    tags[DETAILS] = {COLOR_SPACE: 65535, RULES: {1: "R03"}}
    return tags


def png(*chunks, picture=GREEN):
    return with_chunks(saved(picture, "PNG"), *chunks)


def gamma(power):
    return png_chunk(b"gAMA", struct.pack(">I", round(100_000 / power)))


def chromaticities(primaries):
    return png_chunk(b"cHRM", struct.pack(">8I", *(round(100_000 * value) for value in D65 + primaries)))


def statements():
    """Each file with the colour that it shows."""
    numbers = Image.Exif()
    numbers.update({318: D65, 319: P3, DETAILS: {COLOR_SPACE: 65535, GAMMA: IFDRational(9, 5)}})
    endpoints = [round(value * 2**30) for value in to_xyz(P3).T.ravel()] + [round(1.8 * 2**16)] * 3
    pixels, profile = GREEN.tobytes("raw", "BGR"), p3_profile()
    gif = saved(GREEN, "GIF", comment="here")
    pieces = b"".join(
        bytes([len(profile[at : at + 255])]) + profile[at : at + 255] for at in range(0, len(profile), 255)
    )
    cases = {
        "adobe.jpg": (saved(GREEN, "JPEG", quality=100, exif=adobe_exif()), shown(ADOBE, 2.2)),
        "adobe.webp": (saved(GREEN, "WEBP", lossless=True, exif=adobe_exif()), shown(ADOBE, 2.2)),
        "numbers.jpg": (saved(GREEN, "JPEG", quality=100, exif=numbers), shown(P3, 1.8)),
        "linear.png": (png(gamma(1)), shown(power=1)),
        "both.png": (png(gamma(1.8), chromaticities(P3)), shown(P3, 1.8)),
        "coded.png": (png(gamma(1), png_chunk(b"cICP", b"\x0c\x0d\0\1")), shown(P3)),
        "narrow.png": (png(png_chunk(b"cICP", b"\1\x0d\0\0")), shown(levels=(86, 168, 64))),
        "overruled.png": (png(gamma(1), png_chunk(b"sRGB", b"\0")), shown()),
        "usual.png": (png(gamma(2.2), chromaticities(SRGB)), shown()),
        "profile-first.png": (png(gamma(1), png_chunk(b"iCCP", b"p\0\0" + zlib.compress(profile))), shown(P3)),
        "profile-as-text.png": (png(hex_chunk("icc", profile, packed=True)), shown(P3)),
        "primaries.tif": (saved(GREEN, "TIFF", tiffinfo={318: D65, 319: P3}), shown(P3)),
        "curve.tif": (saved(GREEN, "TIFF", tiffinfo={301: tuple(range(0, 65536, 257))}), shown(power=1)),
        "calibrated.bmp": (bmp(8, 8, 24, pixels, masks=[0] * 5 + endpoints, header_size=108), shown(P3, 1.8)),
        "profile.gif": (gif.replace(b"!\xfe\4here", b"!\xff\x0bICCRGBG1012" + pieces), shown(P3)),
    }
    if "avif" in features.get_supported():
        cases["linear-p3.avif"] = (coded_avif(GREEN, 12, 8), shown(P3, 1))
    return cases


def test_srgb_applies_each_statement_and_an_array_keeps_the_stored_values(device, tmp_path):
    cases = statements()
    assert_decodes(tmp_path, cases, "-p", "srgb", tolerance=3, device=device)
    assert_decodes(tmp_path, {name: (data, GREEN) for name, (data, _) in cases.items()}, tolerance=1)
    gray = png(gamma(1), picture=Image.new("L", (2, 2), 64))
    assert_decodes(tmp_path, {"gray.png": (gray, np.full((2, 2), 137))}, "-p", "srgb", device=device)


@pytest.mark.parametrize("options", [("tiff",), ("jpeg", "-q", "100"), ("webp", "--lossless"), ("pnm",)], ids=str)
def test_each_format_carries_a_statement_or_applies_it(options, tmp_path):
    cases = statements()
    for name, result in convert(tmp_path, {n: d for n, (d, _) in cases.items()}, *options[1:], to=options[0]).items():
        image, profile = result.image, result.image.info.get("icc_profile")
        if profile:
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
        assert_close(pixels_of(image), cases[name][1], name, tolerance=4)
        assert not (profile and name in ("usual.png", "overruled.png"))


def test_a_png_keeps_its_chunks_while_they_are_true(device, tmp_path):
    cases = statements()
    results = convert(tmp_path, {name: data for name, (data, _) in cases.items()}, to="png", device=device)
    assert_decodes(tmp_path, {f"{n}.png": (r.data, cases[n][1]) for n, r in results.items()}, "-p", "srgb", tolerance=3)
    assert gamma(1.8) + chromaticities(P3) in results["both.png"].data
    assert b"iCCP" not in results["both.png"].data
    for options in ("-p", "srgb"), ("--metadata", "none"):
        assert b"gAMA" not in convert(tmp_path, {"a.png": cases["both.png"][0]}, *options, to="png")["a.png"].data
    gray = convert(
        tmp_path, {"a.png": png(gamma(1), picture=Image.new("RGB", (2, 2), (64,) * 3))}, "-p", "gray", to="png"
    )
    assert_decodes(tmp_path, {"a.png": (gray["a.png"].data, np.full((2, 2), 137))}, "-p", "srgb", tolerance=1)


def test_high_dynamic_range_is_tone_mapped_or_tagged_with_a_note(tmp_path):
    def steps(*levels):
        return Image.fromarray(np.repeat(np.array([levels] * 8, np.uint8), 8, 1)).convert("RGB")

    # Black, a gray card, paper white and the peak, by ITU-R BT.2408.
    pq, hlg = steps(0, 97, 148, 255), steps(0, 97, 191, 255)
    files = {"pq.png": png(png_chunk(b"cICP", b"\x09\x10\0\1"), picture=pq)}
    files |= {"hlg.png": png(png_chunk(b"cICP", b"\x09\x12\0\1"), picture=hlg)}
    if "avif" in features.get_supported():
        files["pq.avif"] = coded_avif(pq, 9, 16)
    for name, result in convert(tmp_path, files, "-p", "srgb").items():
        black, card, paper, peak = result.pixels[0, ::8, 1]
        assert (black, result.notes) == (0, "") and 95 < card < 115 and 215 < paper < 235 and peak > 245, name
    for to, tag in ("png", b"cICP\x09"), ("jpeg", b"ICC_PROFILE"):
        assert all("HDR" in r.notes and tag in r.data for r in convert(tmp_path, files, to=to).values())


def test_after_srgb_exif_and_xmp_say_so(tmp_path):
    tags = adobe_exif()
    tags.update({271: "Maker", 318: D65, 319: ADOBE, 33432: "Someone"})
    packet = xmp('exif:ColorSpace="65535" photoshop:ICCProfile="Adobe RGB (1998)"')
    files = {"a.jpg": saved(GREEN, "JPEG", exif=tags, xmp=packet)}
    image = convert(tmp_path, files, "-p", "srgb", "--metadata", "all", to="jpeg")["a.jpg"].image
    written = image.getexif()
    assert (written.get_ifd(DETAILS)[COLOR_SPACE], written.get_ifd(RULES)[1]) == (1, "R98")
    assert {tag: value for tag, value in written.items() if tag != DETAILS} == {271: "Maker", 33432: "Someone"}
    assert image.info["xmp"] == xmp('exif:ColorSpace="1"')


def test_colours_are_divided_by_alpha_before_they_lose_bits(tmp_path):
    straight = np.array([[(200, 100, 50, 1), (200, 100, 50, 3), (10, 20, 250, 255)]])
    alpha = straight[..., 3:] * 257
    multiplied = np.dstack([np.rint(straight[..., :3] * alpha / 255), alpha]).astype(np.uint16)
    on_white = multiplied + np.dstack([65535 - alpha] * 3 + [0 * alpha]).astype(np.uint16)
    tga = saved(Image.new("RGBA", (1, 1), (40, 20, 10, 51)), "TGA")[:-26]
    tga += struct.pack("<H492xBI4x", 495, 4, len(tga)) + b"TRUEVISION-XFILE.\0"
    cases = {
        "a.tif": (tiff(multiplied, tags={338: [1]}), straight),
        "planes.tif": (tiff(multiplied, ">", tile=16, planes=True, tags={338: [1]}), straight),
        "inks.tif": (
            tiff(np.array([[(11, 31, 41, 0, 51)]], np.uint8), tags={262: [5], 338: [1]}),
            [[(200, 100, 50, 51)]],
        ),
        "a.psd": (psd(on_white, layers=-1), straight),
        "a.tga": (tga, [[(200, 100, 50, 51)]]),
    }
    assert_decodes(tmp_path, cases)


@needs_avif
def test_an_avifs_alpha_turns_with_its_colours(tmp_path):
    def only_for_colours(links):
        """The second item's links end with those that turn it."""
        second = 11 + links[10]
        return links[: second + 2] + b"\4" + links[second + 3 : second + 7]

    cases = {}
    for orientation in 2, 3, 6, 7:
        data = avif(noise("RGBA", 24, 16), exif=b"Exif\0\0" + exif(orientation))
        early = with_meta(data, ipma=only_for_colours)
        assert len(early) - len(data) < len(with_meta(data)) - len(data)
        cases[f"{orientation}.avif"] = (early, pixels_of(ImageOps.exif_transpose(opened(data))))
    assert_decodes(tmp_path, cases, tolerance=2)


@needs_avif
def test_an_avifs_narrow_range_is_widened(tmp_path):
    ramp = Image.linear_gradient("L").resize((32, 32))
    cases = {}
    for subsampling in "4:4:4", "4:2:0", "4:0:0":
        for mode in "RGB", "RGBA":
            data = avif(ramp.convert(mode), range="limited", subsampling=subsampling)
            cases[f"{subsampling.replace(':', '')}-{mode}.avif"] = (data, pixels_of(ramp, "RGB"))
    assert_decodes(tmp_path, cases, "-p", "flatten", tolerance=3)


def test_an_orientation_is_applied_once_wherever_it_stands(device, tmp_path):
    picture, turn = noise(), xmp('tiff:Orientation="6"')
    renamed = turn.replace(b"xmlns:tiff", b"xmlns:t").replace(
        b' tiff:Orientation="6"/>', b"><t:Orientation>6</t:Orientation></rdf:Description>"
    )
    copies = png_chunk(b"tEXt", b"exif:Orientation\x006"), png_chunk(b"tEXt", b"exif:PixelXDimension\x0023")
    files = {
        "text.png": png(hex_chunk("exif", b"Exif\0\0" + exif(6)), *copies, picture=picture),
        "packed.png": png(hex_chunk("APP1", exif(6), packed=True), picture=picture),
        "xmp-as-text.png": png(hex_chunk("xmp", turn), picture=picture),
        "xmp.webp": saved(picture, "WEBP", lossless=True, xmp=turn),
        "prefix.tif": saved(picture, "TIFF", tiffinfo={700: renamed}),
    }
    for _ in range(2):
        results = convert(tmp_path, files, in_place=True, device=device)
        for name, result in results.items():
            assert_close(pixels_of(ImageOps.exif_transpose(result.image)), np.rot90(picture, -1), name)
        files = {name: result.data for name, result in results.items()}
    assert results["text.png"].image.text == {"exif:Orientation": "1", "exif:PixelXDimension": "17"}
    assert results["text.png"].image.getexif()[271] == "Maker"
    overruled = saved(picture, "WEBP", lossless=True, xmp=turn, exif=exif(1))
    assert_decodes(tmp_path, {"a.webp": (overruled, picture)})


@pytest.mark.parametrize(("stage", "expected"), [("rotate:90", (98, 204)), ("transpose rotate:270", (204, 98))])
@pytest.mark.parametrize("to", ["tiff", "jpeg", "png"])
def test_densities_follow_their_axes(to, stage, expected, tmp_path):
    tags = Image.Exif()
    tags.update({282: 204, 283: 98, 296: 2})
    files = {
        "fax.tif": saved(noise("1"), "TIFF", dpi=(204, 98)),
        "all.jpg": saved(noise(), "JPEG", exif=tags, xmp=xmp('tiff:XResolution="204/1" tiff:YResolution="98/1"')),
        "aspect.png": png(png_chunk(b"pHYs", struct.pack(">IIB", 204, 98, 0))),
    }
    results = convert(tmp_path, files, "-p", stage, "--metadata", "all", to=to)
    assert results["fax.tif"].image.info["dpi"] == pytest.approx(expected, abs=0.02)
    assert (
        results["aspect.png"].image.info[{"tiff": "resolution", "jpeg": "jfif_density", "png": "aspect"}[to]]
        == expected
    )
    image = results["all.jpg"].image
    assert (image.getexif()[282], image.getexif()[283]) == expected
    assert image.info["xmp"] == xmp('tiff:XResolution="{}/1" tiff:YResolution="{}/1"'.format(*expected))


def test_no_thumbnail_or_size_tells_of_what_a_crop_took_away(tmp_path):
    preview = saved(noise(), "JPEG")
    tags = Image.Exif()
    tags[DETAILS] = {37500: b"a maker's note \xff\xd8\xff with " + preview + b" \xff\xd9 in it"}
    sizes = 'exif:PixelXDimension="{0}" tiff:ImageLength="{1}"'
    thumbnails = b"<xmp:Thumbnails><rdf:Alt><xmpGImg:image>/9j/4AAQ</xmpGImg:image></rdf:Alt></xmp:Thumbnails>"
    packet = xmp(sizes.format(23, 17)).replace(b"/>", b">" + thumbnails + b"</rdf:Description>")
    resource = struct.pack(">4sH2xI", b"8BIM", 0x40C, len(preview)) + preview
    files = {
        "a.jpg": saved(noise(seed=1), "JPEG", exif=tags, xmp=packet),
        "a.tif": tiff(np.asarray(noise()), tags={700: packet, 34377: resource}),
    }
    results = convert(tmp_path, files, "-p", "crop:9x8", in_place=True)
    for name, result in results.items():
        assert preview not in result.data, name
        assert xmp(sizes.format(9, 8)).replace(b"/>", b"></rdf:Description>") in result.data, name
    assert b"note \xff\xd8\xff with " + bytes(len(preview)) + b" \xff\xd9 in it" in results["a.jpg"].data
