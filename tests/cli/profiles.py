"""ICC profiles of every kind that Little CMS treats in its own way."""

import struct

import numpy as np
from handmade import _icc, _srgb_curve, _xyz, linear_gray_profile, p3_profile
from PIL import ImageCms

D50 = (0.9642, 1, 0.8249)
SRGB = ((0.436035, 0.222443, 0.013901), (0.385101, 0.716934, 0.097076), (0.143066, 0.060623, 0.713928))
ADOBE = ((0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457))
PROPHOTO = ((0.79767, 0.28804, 0), (0.13519, 0.71188, 0), (0.03134, 0.00009, 0.82491))


def gamma(value):
    return struct.pack(">4s4xIH2x", b"curv", 1, round(value * 256))


def tabulated(light):
    return struct.pack(">4s4xI", b"curv", len(light)) + words(light)


def words(values):
    return np.round(np.clip(values, 0, 1) * 65535).astype(">u2").tobytes()


def in_version(profile, major):
    return profile[:8] + bytes([major, 0x20]) + profile[10:]


def matrix_profile(primaries, *curves, version=2):
    tags = {name: _xyz(*color) for name, color in zip((b"rXYZ", b"gXYZ", b"bXYZ"), primaries, strict=True)}
    tags |= dict(zip((b"rTRC", b"gTRC", b"bTRC"), curves * 3, strict=False))
    return in_version(_icc(b"mntr", b"RGB ", b"XYZ ", tags | {b"wtpt": _xyz(*D50)}), version)


def table_profile(curve):
    """A scanner's: a grid of colours behind 64 points of `curve`, and no way back."""
    light = np.stack(np.meshgrid(*[np.linspace(0, 1, 9) ** 2] * 3, indexing="ij"), -1).reshape(-1, 3)
    table = struct.pack(">4s4x4B9i2H", b"mft2", 3, 3, 9, 0, *(np.eye(3, dtype=int).ravel() << 16), 64, 2)
    table += words(curve(np.linspace(0, 1, 64))) * 3 + words(light @ np.array(ADOBE) / 2) + words([0, 1]) * 3
    return in_version(_icc(b"scnr", b"RGB ", b"XYZ ", {b"wtpt": _xyz(*D50), b"A2B0": table}), 2)


def gray_profile(curve):
    return _icc(b"mntr", b"GRAY", b"XYZ ", {b"wtpt": _xyz(*D50), b"kTRC": curve})


RAMP = np.linspace(0, 1, 1024)
PLAIN = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
RGB_PROFILES = {
    "display-p3": p3_profile(),
    "adobe-rgb": matrix_profile(ADOBE, gamma(2.2)),
    "prophoto": matrix_profile(PROPHOTO, gamma(1.8), version=4),
    "linear-wide": matrix_profile(ADOBE, gamma(1)),
    "linear": matrix_profile(SRGB, gamma(1)),
    "three-curves": matrix_profile(SRGB, gamma(1.7), gamma(2.2), gamma(2.6)),
    "monitor": matrix_profile(ADOBE, tabulated(RAMP**2), tabulated(RAMP**2.3), gamma(2.4)),
    "raised-black": matrix_profile(ADOBE, tabulated(0.02 + 0.98 * RAMP**2.2), version=4),
    "nearly-srgb": matrix_profile(np.array(SRGB).round(4), _srgb_curve()),
    "srgb": PLAIN,
    "table": table_profile(lambda level: level**1.1),
    "folded-table": table_profile(lambda level: abs(1.3 * level - 0.3)),
}
GRAY_PROFILES = {"linear-gray": linear_gray_profile(), "gray-1.8": gray_profile(gamma(1.8))}
