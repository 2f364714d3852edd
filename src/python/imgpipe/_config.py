"""The stages that do what a Hugging Face image processor does on Pillow."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._options import one_of, whole_number

_FILTERS = ("nearest", "lanczos", "bilinear", "bicubic", "box")  # by Pillow's numbers
_BILINEAR, _BICUBIC = 2, 3
_OPENAI = {"image_mean": [0.48145466, 0.4578275, 0.40821073], "image_std": [0.26862954, 0.26130258, 0.27577711]}
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_COMMON = {
    "do_convert_rgb": False,
    "do_resize": True,
    "resample": _BICUBIC,
    "default_to_square": False,
    "do_center_crop": False,
    "crop_size": None,
    "do_rescale": True,
    "rescale_factor": 1 / 255,
    "do_normalize": True,
    "image_mean": [0.5] * 3,
    "image_std": [0.5] * 3,
    "do_pad": False,
}
_CLIP = {**_OPENAI, "do_convert_rgb": True, "size": 224, "do_center_crop": True, "crop_size": 224}
# Every key that a class reads, with its default.
_CLASSES: dict[str, dict[str, Any]] = {
    "CLIP": {**_CLIP, "use_square_size": False},
    "Siglip": {"do_convert_rgb": True, "size": {"height": 224, "width": 224}},
    "ViT": {"size": 224, "default_to_square": True, "resample": _BILINEAR},
    "Bit": _CLIP,
    "ConvNext": {"size": 384, "crop_pct": 224 / 256},
    "Detr": {**_IMAGENET, "size": 800, "max_size": 1333, "resample": _BILINEAR},
    "Qwen2VL": {
        **_OPENAI,
        "do_convert_rgb": True,
        "size": {"shortest_edge": 56 * 56, "longest_edge": 28 * 28 * 1280},
        "min_pixels": None,
        "max_pixels": None,
        "patch_size": 14,
        "merge_size": 2,
    },
}
_CLASS_KEYS = ("image_processor_type", "feature_extractor_type")
# These concern annotations, masks and patches, or how transformers runs. None changes a pixel.
_NO_PIXELS = {
    "": {*_CLASS_KEYS, "processor_class", "_processor_class", "_valid_processor_keys", "disable_grouping"},
    "Detr": {"format", "do_convert_annotations", "pad_and_return_pixel_mask"},
    "Qwen2VL": {"temporal_patch_size"},
}
_MODEL_TYPES = {"dinov2": "Bit", "resnet": "ConvNext", "convnextv2": "ConvNext", "qwen25vl": "Qwen2VL"}


def _read(config: str | os.PathLike[str]) -> tuple[dict[str, Any], str | None]:
    """With the model's type from the config.json beside it, to which transformers turns when no class is named."""
    path = Path(config, "preprocessor_config.json") if os.path.isdir(config) else Path(config)
    contents, model = json.loads(path.read_bytes()), path.with_name("config.json")
    if not isinstance(contents, dict):
        raise ValueError(f"{str(path)!r} holds no JSON object")
    return contents, json.loads(model.read_bytes()).get("model_type") if model.is_file() else None


def _class_named(name: str | None) -> str:
    known = f"imgpipe knows {', '.join(f'{each}ImageProcessor' for each in _CLASSES)}"
    if not name:
        raise ValueError(f"the config names no class; give one, as in processor='ViTImageProcessor'. {known}")
    stem = re.sub(r"(ImageProcessor(Pil|Fast)?|FeatureExtractor)$|_", "", name).lower()
    found = {**{each.lower(): each for each in _CLASSES}, **_MODEL_TYPES}.get(stem)
    if not found:
        raise ValueError(f"the processor {name!r} is unknown; {known}")
    return found


def _size(name: str, value: Any, square: bool) -> dict[str, int]:
    if isinstance(value, list | tuple):
        value = dict(zip(("height", "width"), value, strict=True))
    elif not isinstance(value, Mapping):
        value = {"height": value, "width": value} if square else {"shortest_edge": value}
    return {key: whole_number(f"{name}'s {key}", side, 1) for key, side in value.items() if side is not None}


def _crop(width: int, height: int) -> str:
    return f"crop:{width}x{height},round=down"


def _qwen_area(settings: dict[str, Any], size: dict[str, int]) -> str:
    if unknown := size.keys() - {"shortest_edge", "longest_edge", "min_pixels", "max_pixels"}:
        raise ValueError(f"imgpipe does not know {', '.join(sorted(unknown))} in Qwen2-VL's size")
    least = settings["min_pixels"] or size.get("shortest_edge")
    most = settings["max_pixels"] or size.get("longest_edge")
    multiple = whole_number("patch_size", settings["patch_size"], 1) * whole_number(
        "merge_size", settings["merge_size"], 1
    )
    return f"area={whole_number('min_pixels', least, 1)}/{whole_number('max_pixels', most, 1)},multiple={multiple}"


def _resizing(kind: str, settings: dict[str, Any], how: str) -> list[str]:
    size = _size("size", settings["size"], settings["default_to_square"])
    if settings.get("use_square_size"):
        size = {"height": 224, "width": 224}
    if kind == "Detr" and not isinstance(settings["size"], Mapping | list | tuple):
        size["longest_edge"] = whole_number("max_size", settings["max_size"], 1)
    short = size.get("shortest_edge", 0)
    if kind == "Qwen2VL":
        return [f"resize:{_qwen_area(settings, size)}{how}"]
    if kind == "ConvNext" and short >= 384:
        return [f"resize:{short}x{short}{how}"]
    if kind == "ConvNext" and short:
        return [f"resize:short={int(short / settings['crop_pct'])}{how}", _crop(short, short)]
    if size.keys() == {"height", "width"} and kind != "ConvNext":
        return [f"resize:{size['width']}x{size['height']}{how}"]
    if size.keys() == {"shortest_edge"} and kind != "Detr":
        return [f"resize:short={short}{how}"]
    if size.keys() == {"shortest_edge", "longest_edge"}:
        return [f"resize:short={short},max={size['longest_edge']},like=detr{how}"]
    raise ValueError(f"imgpipe does not know the size {size} for {kind}ImageProcessor")


def _numbers(value: Any) -> str:
    return "/".join(repr(float(number)) for number in (value if isinstance(value, list | tuple) else [value]))


def _normalizing(settings: dict[str, Any]) -> list[str]:
    """transformers multiplies by 1/255 in float64, which for every level gives the float32 that `normalize` does."""
    if not settings["do_rescale"] and not settings["do_normalize"]:
        return []
    if not settings["do_rescale"] or settings["rescale_factor"] != 1 / 255:
        raise ValueError("imgpipe normalizes only with do_rescale and a rescale_factor of 1/255")
    if not settings["do_normalize"]:
        return ["normalize"]
    return [f"normalize:mean={_numbers(settings['image_mean'])},std={_numbers(settings['image_std'])}"]


def _settings(kind: str, config: Mapping[str, Any]) -> dict[str, Any]:
    """transformers writes null for what is not set, and "channels_first" for what it always does."""
    defaults = _COMMON | _CLASSES[kind]
    given = {key: value for key, value in config.items() if value is not None}
    if given.get("data_format") == "channels_first":
        del given["data_format"]
    if unknown := given.keys() - defaults.keys() - _NO_PIXELS[""] - _NO_PIXELS.get(kind, set()):
        raise ValueError(f"imgpipe does not know {', '.join(map(repr, sorted(unknown)))} for {kind}ImageProcessor")
    if given.get("do_pad") and kind != "Detr":
        raise ValueError(f"imgpipe does not know 'do_pad' for {kind}ImageProcessor")
    return defaults | given


def stages_for(
    config: str | os.PathLike[str] | Mapping[str, Any], processor: str | None, order: str, alpha: str
) -> str:
    contents, model_type = (config, None) if isinstance(config, Mapping) else _read(config)
    kind = _class_named(processor or next(filter(None, map(contents.get, _CLASS_KEYS)), model_type))
    settings = _settings(kind, contents)
    how = f",filter={_FILTERS[whole_number('resample', settings['resample'], 0, len(_FILTERS) - 1)]}"
    how += ",order=pillow13" if one_of("order", order, "pillow12", "pillow13") == "pillow13" else ""
    # A processor that does not convert takes only RGB, for which its users call convert("RGB").
    on_white = one_of("alpha", alpha, "white", "drop") == "white" and settings["do_convert_rgb"]
    stages = ["rgb" if on_white else "rgb:alpha=drop"]
    if settings["do_resize"]:
        stages += _resizing(kind, settings, how)
    if settings["do_center_crop"] and kind not in ("Detr", "Qwen2VL"):  # those two never crop
        crop = _size("crop_size", settings["crop_size"], True)
        if crop.keys() != {"height", "width"}:
            raise ValueError(f"crop_size must have a height and a width, not {crop}")
        stages.append(_crop(crop["width"], crop["height"]))
    return " ".join([*stages, *_normalizing(settings), "planar"])
