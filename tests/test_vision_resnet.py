import numpy as np
import pytest
import torch
from PIL import Image
from test_projection import marked_panorama, plain_view
from transformers import ResNetModel

from waysay.features import Panoramas, StoreHeader, write_store
from waysay.projection import YAW_CONVENTION
from waysay.vision.pictures import Picture
from waysay.vision.resnet18 import REPOSITORY, PanoramaResNet, WinogradResNet, run_as_it_is
from waysay.vision.winograd import Convolution, Workspace
from waysay.vision.workers import encode_pictures


def plain_network():
    return ResNetModel.from_pretrained(REPOSITORY).eval()


@torch.inference_mode()
def plain_features(network, panorama):
    """The paper's computation, one view at a time, with none of waysay's code."""
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    pixels = np.asarray(panorama, np.float32)
    maps, pooled = [], []
    for number in range(8):
        view = torch.from_numpy(plain_view(pixels, number)).permute(2, 0, 1).contiguous()
        output = network(((view / 255 - mean) / deviation)[None], output_hidden_states=True)
        maps.append(output.hidden_states[2][0].mean(dim=0).numpy())
        pooled.append(output.pooler_output.flatten().numpy())
    return {"maps": np.hstack(maps), "pooled": np.stack(pooled)}


@pytest.fixture(scope="module")
def encoder():
    return PanoramaResNet(torch.device("cpu"))


def features_of(encoder, panorama):
    return encoder.encode([panorama])[0]


@pytest.mark.parametrize("size", [(1, 1), (5, 5), (4, 11), (10, 6), (23, 17)])
def test_a_tiled_convolution_equals_the_direct_one(size):
    torch.manual_seed(0)
    maps, earlier = torch.randn(2, 3, 8, *size)
    weight, bias = torch.randn(8, 8, 3, 3) / 8, torch.randn(8)
    expected = torch.nn.functional.conv2d(maps, weight, bias, padding=1)
    source, target, scratch = Workspace().for_maps(maps.shape)
    for buffer in (source.values, target.values, scratch):
        buffer.fill_(torch.nan)

    convolve = Convolution(weight, bias)
    torch.testing.assert_close(
        convolve(source.cut(maps), target, scratch).join(), expected, atol=1e-4, rtol=0
    )
    added = convolve(source, target.cut(earlier), scratch, add=True).join()
    torch.testing.assert_close(added, expected + earlier, atol=1e-4, rtol=0)


@torch.inference_mode()
@pytest.mark.pretrained
def test_the_cpu_network_equals_the_one_that_a_gpu_runs():
    torch.manual_seed(0)
    network = plain_network()
    tiled = WinogradResNet(network)
    for views in 255 * torch.rand(2, 3, 96, 70, 3):
        torch.testing.assert_close(tiled(views), run_as_it_is(network, views), atol=1e-4, rtol=0)


@pytest.mark.pretrained
def test_features_of_a_real_panorama_agree_with_the_plain_computation(real_data, encoder):
    panorama = Image.open(real_data / "panoramas/venice.jpg")
    ours, plain = features_of(encoder, panorama), plain_features(plain_network(), panorama)
    assert (ours["maps"].shape, ours["pooled"].shape) == ((100, 464), (8, 512))
    for name in plain:
        np.testing.assert_allclose(ours[name], plain[name], atol=1e-4)


@pytest.mark.pretrained
def test_resnet_sees_a_mark_at_its_heading_and_not_when_facing_away(tmp_path, encoder):
    yaw, mark = 40, 140
    pictures = marked_panorama(mark - yaw), np.full((360, 720, 3), 128, np.uint8)
    rows = (features_of(encoder, Image.fromarray(pixels)) for pixels in pictures)
    header = StoreHeader(encoder="resnet18", yaw_convention=YAW_CONVENTION)
    write_store(tmp_path / "store", header, ["marked", "blank"], rows)

    headings = (mark + np.array([0, 90, 135, 180, 225, 270])) % 360
    marked, blank = (
        Panoramas(tmp_path / "store").views([name] * 6, np.full(6, yaw), headings)
        for name in ("marked", "blank")
    )
    facing, *away = np.abs(marked - blank).mean(axis=1)
    assert abs(facing.argmax() - 50) <= 4
    assert np.max(away) < facing.max() / 100


def noise(folder, count):
    chance = np.random.default_rng(0)
    for number in range(count):
        Image.fromarray(chance.integers(256, size=(64, 128, 3), dtype="u1")).save(
            folder / f"{number}.png"
        )
    return [Picture.from_file(path) for path in sorted(folder.iterdir())]


@pytest.mark.pretrained
def test_workers_do_not_disturb_each_other(tmp_path, encoder):
    pictures, threads = noise(tmp_path, 2), torch.get_num_threads()
    together = list(encode_pictures(encoder, pictures, workers=2))
    assert torch.get_num_threads() == threads
    for name, alone in features_of(encoder, pictures[1].read()).items():
        np.testing.assert_allclose(together[1][name], alone, atol=1e-4)


@pytest.mark.cuda
@pytest.mark.pretrained
def test_a_gpu_gives_the_same_features(tmp_path, encoder):
    (picture,) = noise(tmp_path, 1)
    (on_gpu,) = encode_pictures(PanoramaResNet(torch.device("cuda")), [picture])
    for name, values in features_of(encoder, picture.read()).items():
        np.testing.assert_allclose(on_gpu[name], values, atol=1e-3)
