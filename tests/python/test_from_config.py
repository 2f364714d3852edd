"""Pipeline.from_config, against transformers where that is installed, and against Pillow everywhere."""

import json

import imgpipe
import numpy as np
import pytest
from pictures import file_of, noise, opened
from PIL import Image

IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
CASES = [
    ("CLIP", {}),
    ("CLIP", {"size": 36, "crop_size": 41, "resample": 1}),
    ("CLIP", {"size": {"shortest_edge": 40}, "crop_size": {"height": 33, "width": 50}, "do_normalize": False}),
    ("CLIP", {"do_resize": False, "crop_size": 64, "do_rescale": False, "do_normalize": False}),
    ("Siglip", {"size": {"height": 48, "width": 38}}),
    ("ViT", {"size": 56, "image_mean": [0.5, 0.5, 0.5], "image_std": [0.5, 0.5, 0.5]}),
    *(("ViT", {"size": 30, "resample": resample}) for resample in (0, 4)),
    ("Bit", {"size": {"shortest_edge": 64}, "crop_size": {"height": 56, "width": 56}, **IMAGENET}),
    ("ConvNext", {"size": 224, "crop_pct": 0.875, "resample": 3, **IMAGENET}),
    ("ConvNext", {"size": 45, "crop_pct": 0.9}),
    ("ConvNext", {}),
    ("Detr", {"size": {"shortest_edge": 80, "longest_edge": 133}, "format": "coco_detection"}),
    ("Detr", {"size": 50, "max_size": 70}),
    ("Qwen2VL", {"min_pixels": 3136, "max_pixels": 20000, "patch_size": 14, "merge_size": 2}),
    ("Qwen2VL", {"size": {"shortest_edge": 4096, "longest_edge": 16384}, "patch_size": 16}),
]


@pytest.fixture(scope="module")
def files():
    sizes = [
        (224, 224),
        (640, 480),
        (133, 80),
        (80, 134),
        (9, 200),
        *np.random.default_rng(1).integers(12, 300, (55, 2)),
    ]
    jpegs = [file_of(noise(*size, 1 if index % 9 == 8 else 3)) for index, size in enumerate(sizes)]
    return [*jpegs, file_of(noise(70, 50, 4), "PNG"), file_of(noise(50, 70, 2), "PNG")]


def as_patches(image, patch, merge=2):
    """Qwen2-VL's layout, in which a picture stands for two frames."""
    channels, height, width = image.shape
    blocks = image.reshape(channels, height // patch // merge, merge, patch, width // patch // merge, merge, patch)
    patches = blocks.transpose(1, 4, 2, 5, 0, 3, 6).reshape(-1, channels, 1, patch * patch)
    return patches.repeat(2, axis=2).reshape(len(patches), -1)


@pytest.mark.parametrize(("kind", "config"), CASES, ids=lambda value: value if isinstance(value, str) else "")
def test_pixel_values_are_those_of_transformers(kind, config, files, device, tmp_path):
    transformers = pytest.importorskip("transformers", "5.5")
    processor = getattr(transformers, f"{kind}ImageProcessorPil").from_dict(json.loads(json.dumps(config)))
    clear = transformers.image_transforms.convert_to_rgb(Image.new("RGBA", (1, 1)))
    options = {"device": device, "gpu_memory": "128M", "alpha": "white" if np.any(clear) else "drop"}
    pipeline = imgpipe.Pipeline.from_config({"image_processor_type": f"{kind}ImageProcessor", **config}, **options)
    batch = pipeline.batch(files)
    assert batch.rows[0]["ran"]["stages"] == device
    for file, ours in zip(files, batch.images, strict=True):
        image = opened(file) if getattr(processor, "do_convert_rgb", False) else opened(file).convert("RGB")
        theirs = processor(image, return_tensors="np")["pixel_values"]
        ours = as_patches(ours, processor.patch_size) if kind == "Qwen2VL" else ours[None]
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), image.size
        assert ours.tobytes() == theirs.tobytes(), (image.size, image.mode)
    processor.save_pretrained(tmp_path)
    assert imgpipe.Pipeline.from_config(tmp_path, alpha=options["alpha"]).stages == pipeline.stages


def test_clip_is_pillows_resize_and_a_crop_that_rounds_down(device):
    file = file_of(noise(101, 64))
    pipeline = imgpipe.Pipeline.from_config(
        {"feature_extractor_type": "CLIPFeatureExtractor", "size": 32, "crop_size": 31, **IMAGENET}, device=device
    )
    pixels = np.asarray(opened(file).resize((50, 32), Image.Resampling.BICUBIC))[0:31, 9:40]
    mean, deviation = np.float32(list(IMAGENET.values()))
    expected = ((pixels * (1 / 255)).astype(np.float32) - mean) / deviation
    assert pipeline(file).tobytes() == expected.transpose(2, 0, 1).tobytes()


def test_the_models_type_serves_where_no_class_is_named(tmp_path):
    (tmp_path / "preprocessor_config.json").write_text('{"size": 96}')
    with pytest.raises(ValueError, match="names no class"):
        imgpipe.Pipeline.from_config(tmp_path)
    named = imgpipe.Pipeline.from_config(tmp_path, processor="ViTImageProcessor", order="pillow13")
    assert "resize:96x96,filter=bilinear,order=pillow13" in named.stages
    (tmp_path / "config.json").write_text('{"model_type": "vit"}')
    assert imgpipe.Pipeline.from_config(tmp_path / "preprocessor_config.json", order="pillow13").stages == named.stages


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"image_processor_type": "SamImageProcessor"}, "'SamImageProcessor' is unknown"),
        ({"do_flip_channel_order": True}, "'do_flip_channel_order'"),
        ({"crop_pct": 0.9}, "'crop_pct'"),
        ({"do_pad": True}, "'do_pad'"),
        ({"size": {"longest_edge": 64}}, "longest_edge"),
        ({"rescale_factor": 1 / 127.5}, "rescale_factor"),
        ({"resample": 9}, "resample"),
        ({"image_mean": ["0 invert"]}, "invert"),
    ],
)
def test_what_is_not_known_is_an_error(config, words):
    with pytest.raises(ValueError, match=words):
        imgpipe.Pipeline.from_config({"image_processor_type": "CLIPImageProcessor", **config})


# The sizes are those that transformers gives. torchvision's rule differs on the first two.
@pytest.mark.parametrize(
    ("source", "result"), [((192, 108), (1333, 750)), ((177, 70), (1332, 527)), ((48, 64), (800, 1066))]
)
def test_detr_rounds_in_its_own_way(source, result):
    pipeline = imgpipe.Pipeline.from_config({"image_processor_type": "DetrImageProcessor"}, device="cpu")
    assert pipeline(noise(*source)).shape == (3, result[1], result[0])
