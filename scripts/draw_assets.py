"""Draws the sample pictures in assets/ from seeded random numbers."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

Array = NDArray[Any]
Color = tuple[int, int, int]

ASSETS = Path(__file__).resolve().parents[1] / "assets"
WIDTH, HEIGHT = 1920, 1280  # pictures are drawn at twice their size, then shrunk for smooth edges
SHORE = 820
PAGE_TEXT = """A scanner never sees a white page. The lamp fades towards the spine, the paper has yellowed, and dust \
lies on the glass. Three small steps give the page back.
First the colour goes, since ink needs none. Then each pixel becomes the median of the nine around it: a speck of dust \
is outvoted by its neighbours, while the edge of a letter keeps its place.
Last comes a threshold. The histogram of a page has two hills, one of ink and one of paper, and the best cut lies in \
the valley between them. Everything darker turns black, and everything lighter turns white.
What remains is easy to read, cheap to store, and the same on every machine."""


def to_image(samples: Array) -> Image.Image:
    return Image.fromarray(np.clip(samples + 0.5, 0, 255).astype(np.uint8))


def mix(first: Any, second: Any, share: Array) -> Array:
    weight = np.clip(share, 0, 1)[..., None]
    return np.asarray(np.asarray(first) * (1 - weight) + np.asarray(second) * weight)


def clouds(random: np.random.Generator, columns: int, rows: int, octaves: int, height: int = SHORE) -> Array:
    """Noise around 0, with finer and fainter detail in each octave."""
    total = np.zeros((height, WIDTH))
    for octave in range(octaves):
        grid = Image.fromarray(random.uniform(-1, 1, (rows << octave, columns << octave)).astype(np.float32))
        total += np.asarray(grid.resize((WIDTH, height), Image.Resampling.BICUBIC)) * 0.55**octave
    return total


def draw_sky(random: np.random.Generator) -> Array:
    y, x = np.mgrid[:SHORE, :WIDTH]
    stops = np.array([(28, 74, 150), (84, 140, 205), (236, 178, 170), (255, 196, 110)])
    sky = np.stack([np.interp(y, (0, 230, 480, 640), stops[:, channel]) for channel in range(3)], axis=-1)
    sky = mix(sky, (255, 226, 208), (clouds(random, 4, 8, 6) - 0.15) * 0.9)
    from_sun = np.hypot(x - 1330, y - 400)
    return mix(mix(sky, (255, 222, 150), np.exp(-from_sun / 210)), (255, 252, 232), (64 - from_sun) / 6)


def add_ridge(scene: Array, random: np.random.Generator, level: int, relief: int, color: Color, haze: Color) -> Array:
    y = np.arange(SHORE)[:, None]
    crest = level + relief * (np.abs(clouds(random, 6, 1, 7, height=1)) - 0.8)
    slopes = np.gradient(np.abs(clouds(random, 12, 4, 6)), axis=1)
    rock = np.asarray(color) * (1 - np.clip(9 * slopes, -0.2, 0.2))[..., None]
    return mix(scene, mix(rock, haze, (y - crest) / 300), (y - crest) / 1.5)


def add_balloon(scene: Array, centre: tuple[int, int], radius: int, stripes: list[Color]) -> Array:
    y, x = np.mgrid[:SHORE, :WIDTH]
    across, down = (x - centre[0]) / radius, (y - centre[1]) / radius
    half_width = np.where(down < 0.55, np.sqrt(np.clip(1 - down**2, 1e-6, 1)), 0.835 - 0.76 * (down - 0.55))
    turn = np.clip(across / np.maximum(half_width, 1e-3), -1, 1)
    gore = (np.arcsin(turn) / np.pi + 0.5) * 9
    light = 0.66 + 0.26 * np.sqrt(1 - turn**2) + 0.16 * turn + 0.06 * np.sin(gore % 1 * np.pi) - 0.08 * down
    cloth = np.array(stripes)[gore.astype(int) % len(stripes)] * light[..., None]
    scene = mix(scene, cloth, (np.abs(across) < half_width) & (down > -1) & (down < 1.35))
    ropes = (np.abs(np.abs(across) - 0.21 + 0.45 * (down - 1.35)) < 0.014) & (down >= 1.35) & (down < 1.58)
    return mix(scene, (74, 44, 30), ropes | ((np.abs(across) < 0.12) & (np.abs(down - 1.66) < 0.09)))


def add_pines(scene: Array, random: np.random.Generator) -> Array:
    picture = to_image(scene)
    pen = ImageDraw.Draw(picture)
    for x in random.uniform(0, WIDTH, 520):
        height = random.uniform(0.45, 1) * (26 + 270 * abs(x / WIDTH - 0.6) ** 2 * (3 if x < WIDTH / 2 else 5))
        green = int(random.uniform(44, 84))
        for tier in np.linspace(0, 0.85, 11):
            top, reach = SHORE - height * (1 - tier), height * (0.03 + 0.2 * tier) * random.uniform(0.8, 1.2)
            foot = top + height * 0.17
            pen.polygon([(x, top), (x - reach, foot), (x + reach, foot)], fill=(green // 4, green, green * 3 // 4))
    return np.asarray(picture, dtype=float)


def reflect(scene: Array, random: np.random.Generator) -> Array:
    y, x = np.mgrid[: HEIGHT - SHORE, :WIDTH]
    ripples = clouds(random, 14, 70, 3, height=HEIGHT - SHORE)
    rows = np.clip(SHORE - 1 - 1.7 * y + ripples * (3 + y / 14), 0, SHORE - 1).astype(int)
    columns = np.clip(x + ripples * (2 + y / 30), 0, WIDTH - 1).astype(int)
    return mix(scene[rows, columns] * 0.88, (12, 78, 112), 0.2 + y / 1300 + 0.07 * ripples)


def draw_lake() -> Image.Image:
    random = np.random.default_rng(7)
    scene = draw_sky(random)
    scene = add_ridge(scene, random, 560, 230, (150, 122, 170), (250, 184, 150))
    scene = add_ridge(scene, random, 660, 170, (84, 86, 142), (206, 150, 156))
    scene = add_ridge(scene, random, 770, 100, (36, 72, 104), (110, 118, 140))
    scene = add_balloon(scene, (760, 300), 170, [(232, 48, 52), (255, 204, 48), (250, 246, 232), (24, 158, 168)])
    scene = add_balloon(scene, (1610, 190), 62, [(60, 180, 90), (250, 246, 232)])
    scene = add_pines(scene, random)
    return to_image(np.concatenate([scene, reflect(scene, random)])).reduce(2)


BALLS = [  # centre, radius, colour
    ((0.0, 1.0, 6.0), 1.0, (0.85, 0.08, 0.07)),
    ((-1.9, 0.7, 5.2), 0.7, (0.04, 0.32, 0.85)),
    ((1.8, 0.6, 4.9), 0.6, (0.95, 0.62, 0.04)),
    ((-0.5, 0.35, 4.0), 0.35, (0.06, 0.62, 0.26)),
]
SUN = np.array([-0.5, 0.75, -0.43])


def distances(origins: Array, directions: Array) -> Array:
    """How far each ray travels to each ball, and last to the floor; infinite where it misses."""
    found = []
    for centre, radius, _ in BALLS:
        along = ((centre - origins) * directions).sum(-1)
        inside = radius**2 - ((centre - origins) ** 2).sum(-1) + along**2
        found.append(np.where(inside > 0, along - np.sqrt(np.abs(inside)), -1))
    found.append(-origins[:, 1] / np.minimum(directions[:, 1], -1e-9) * (directions[:, 1] < 0))
    return np.where(np.array(found) > 1e-4, found, np.inf)


def trace(origins: Array, directions: Array, bounces: int) -> Array:
    light = mix((0.9, 0.88, 0.85), (0.2, 0.42, 0.85), directions[:, 1] * 3)
    reach = distances(origins, directions)
    hit = np.isfinite(reach.min(0))
    nearest, distance, rays = reach.argmin(0)[hit], reach.min(0)[hit], directions[hit]
    points = origins[hit] + rays * distance[:, None]
    normals = np.tile([0.0, 1.0, 0.0], (len(points), 1))
    colors = mix((0.85, 0.83, 0.78), (0.1, 0.11, 0.14), np.floor(points[:, ::2] * 1.25).sum(-1) % 2)
    for index, (centre, radius, color) in enumerate(BALLS):
        normals[nearest == index] = (points[nearest == index] - centre) / radius
        colors[nearest == index] = color
    lit = np.isinf(distances(points, np.broadcast_to(SUN, points.shape)).min(0))
    mirrored = rays - 2 * (rays * normals).sum(-1, keepdims=True) * normals
    shade = colors * (0.25 + 0.8 * lit * np.clip(normals @ SUN, 0, 1))[:, None]
    shade += (lit * np.clip(mirrored @ SUN, 0, 1) ** 90)[:, None]
    if bounces:
        shade = mix(shade, trace(points, mirrored, bounces - 1), 0.1 + 0.5 * (1 + (rays * normals).sum(-1)) ** 4)
    light[hit] = mix(light[hit], shade, np.exp(-((distance / 22) ** 2)))
    return light


def draw_spheres() -> Image.Image:
    side = 1280
    y, x = np.mgrid[:960, :side]
    directions = np.stack([x - side / 2, 270 - y, np.full(x.shape, 1.12 * side)], axis=-1).reshape(-1, 3)
    directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
    light = trace(np.broadcast_to([-0.1, 1.7, -1.0], directions.shape), directions, bounces=2)
    return to_image(255 * light.reshape(*x.shape, 3) ** (1 / 1.9)).reduce(2)


def draw_logo() -> Image.Image:
    logo = Image.new("RGBA", (960, 288))
    pen = ImageDraw.Draw(logo)
    pen.rounded_rectangle((24, 24, 936, 264), 120, fill=(16, 24, 48, 190))
    for index, color in enumerate([(240, 72, 72), (72, 200, 112), (72, 144, 255)]):
        x = 100 + 68 * index
        corners = [(x, 84), (x + 44, 84), (x + 88, 144), (x + 44, 204), (x, 204), (x + 44, 144)]
        pen.polygon(corners, fill=color)
    pen.text((356, 136), "imgpipe", "white", ImageFont.load_default(140), anchor="lm", stroke_width=2)
    return logo.reduce(4)


def draw_scan() -> Image.Image:
    random = np.random.default_rng(3)
    page = Image.new("L", (1440, 1800), 255)
    pen = ImageDraw.Draw(page)
    pen.text((150, 130), "How to clean a page", 0, ImageFont.load_default(104), stroke_width=2)
    pen.line((150, 280, 1290, 280), 0, 8)
    body = "\n\n".join(textwrap.fill(paragraph, 45) for paragraph in PAGE_TEXT.splitlines())
    pen.multiline_text((150, 340), body, 0, ImageFont.load_default(53), spacing=17, stroke_width=1)
    page = page.rotate(0.7, Image.Resampling.BICUBIC, fillcolor=255).filter(ImageFilter.GaussianBlur(1)).reduce(2)

    scan = mix((58, 48, 52), (232, 218, 184), np.asarray(page) / 255)
    y, x = np.mgrid[: page.height, : page.width]
    scan *= (1 - 0.22 * np.exp(-x / 70) - 0.1 * y / page.height)[..., None]
    scan = mix(scan, (70, 58, 48), random.random(x.shape) < 0.006)
    return to_image(scan + random.normal(0, 3, (*x.shape, 1)))


def main() -> None:
    draw_lake().save(ASSETS / "lake.jpg", quality=90)
    draw_spheres().save(ASSETS / "spheres.jpg", quality=90, subsampling="4:4:4")
    draw_logo().save(ASSETS / "logo.png", optimize=True)
    draw_scan().save(ASSETS / "scan.jpg", quality=80, dpi=(150, 150))


if __name__ == "__main__":
    main()
