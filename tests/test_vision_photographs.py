import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HTTPError
from PIL import Image
from safetensors import safe_open
from transformers import AutoModel, BitImageProcessorPil, ConvNextImageProcessorPil

from waysay.errors import WaysayError
from waysay.vision.encoders import ENCODERS
from waysay.vision.photographs import VGG_REPOSITORY
from waysay.vision.pictures import Picture
from waysay.vision.workers import encode_pictures

ORIENTATION = 0x0112
IMAGENET_DOGS = range(151, 269)


def upright():
    """40 x 60, dark above and light below."""
    return Image.fromarray(np.repeat(np.uint8([40, 200]), 30 * 40 * 3).reshape(60, 40, 3))


def pooled(name, paths, device="cpu"):
    rows = encode_pictures(ENCODERS[name](torch.device(device)), map(Picture.from_file, paths))
    return np.stack([row["pooled"] for row in rows])


def assert_reads_as(path, expected):
    picture = Picture.from_file(path).read()
    assert (picture.mode, picture.size) == ("RGB", expected.size)
    assert np.abs(np.asarray(picture, float) - np.asarray(expected)).mean() < 3


@pytest.mark.parametrize(
    ("mode", "name"), [("L", "a.JPG"), ("CMYK", "a.jpg"), ("RGBA", "a.png"), ("LA", "a.png")]
)
def test_any_mode_reads_as_rgb(tmp_path, mode, name):
    upright().convert(mode).save(tmp_path / name)
    assert_reads_as(tmp_path / name, upright())


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    Image.fromarray(np.asarray(upright())[..., 0].astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert_reads_as(tmp_path / "a.png", upright())


def test_what_is_transparent_reads_as_white(tmp_path):
    Image.new("RGBA", (8, 8), (255, 0, 0, 0)).save(tmp_path / "a.png")
    assert_reads_as(tmp_path / "a.png", Image.new("RGB", (8, 8), "white"))


def test_a_photograph_taken_sideways_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    upright().transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.jpg", exif=exif)
    assert_reads_as(tmp_path / "a.jpg", upright())


@pytest.mark.parametrize("name", ["cut.jpg", "cut.png", "cut.webp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.8])
def test_a_truncated_file_is_named(tmp_path, name, share):
    path = tmp_path / name
    Image.effect_noise((64, 64), 50).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(WaysayError, match=f"{name} is not a whole picture"):
        Picture.from_file(path).read()


def test_a_broken_download_or_damaged_weights_are_explained(tmp_path, monkeypatch):
    def broken(*_):
        raise HTTPError("")  # The base of the HTTP client's errors, which is no OSError.

    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    for download in broken, lambda *_: tmp_path / "model.safetensors":
        monkeypatch.setattr("waysay.vision.photographs.hf_hub_download", download)
        with pytest.raises(WaysayError, match=f"hf download {VGG_REPOSITORY}"):
            ENCODERS["vgg16-fc7"](torch.device("cpu"))


@pytest.mark.parametrize(
    ("name", "repository", "processor"),
    [
        ("resnet50", "microsoft/resnet-50", ConvNextImageProcessorPil),
        ("dinov2-small", "facebook/dinov2-small", BitImageProcessorPil),
    ],
)
@pytest.mark.pretrained
def test_features_agree_with_the_publishers_own_pipeline(real_data, name, repository, processor):
    path = real_data / "panoramas/venice.jpg"
    inputs = processor.from_pretrained(repository)(Image.open(path), return_tensors="pt")
    with torch.inference_mode():
        expected = AutoModel.from_pretrained(repository)(**inputs).pooler_output.flatten().numpy()
    (ours,) = pooled(name, [path])
    assert np.linalg.norm(ours - expected) < 0.02 * np.linalg.norm(expected)


@pytest.mark.pretrained
def test_vggs_own_classifier_finds_dogs_in_our_fc7(real_data):
    people, dogs = (real_data / f"multi30k/images/{name}.jpg" for name in (1000268201, 1001773457))
    vectors = pooled("vgg16-fc7", [people, dogs])
    with safe_open(hf_hub_download(VGG_REPOSITORY, "model.safetensors"), "np") as file:
        scores = vectors @ file.get_tensor("head.fc.weight").T + file.get_tensor("head.fc.bias")
    assert vectors.shape == (2, 4096)
    assert [best in IMAGENET_DOGS for best in scores.argmax(axis=1)] == [False, True]


@pytest.mark.cuda
@pytest.mark.parametrize("name", ["resnet50", "vgg16-fc7", "dinov2-small"])
@pytest.mark.pretrained
def test_a_gpu_gives_the_same_features(tmp_path, name):
    upright().save(tmp_path / "a.png")
    on_gpu, on_cpu = (pooled(name, [tmp_path / "a.png"], device) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-2)
