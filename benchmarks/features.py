"""Panorama extraction against the plain computation, and peak memory against the count.

    python benchmarks/features.py [--panoramas DIR] [--width 1664] [--count 6] [--memory 4 16 48]

The plain computation is py360convert and then float32 ResNet-18, one view at a time. Both start
from JPEG files, in one process with the same threads. The panoramas are those in
DIR, or a generated town's, resized to the width given.
"""

import argparse
import os
import subprocess
import sys
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from PIL import Image

from waysay.cli.memory import reuse_freed_memory
from waysay.town import TINY, make_town
from waysay.vision.encoders import ENCODERS
from waysay.vision.pictures import Picture
from waysay.vision.workers import encode_pictures, worker_count

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from test_vision_resnet import plain_features, plain_network

CPU = torch.device("cpu")


def fill(folder, originals, count, width):
    folder.mkdir()
    for number, original in zip(range(count), cycle(originals)):
        with Image.open(original) as image:
            image.resize((width, width // 2)).save(folder / f"{number:05d}.jpg", quality=90)
    return folder


def peak_megabytes(folder):
    command = ["features", folder, "--out", f"{folder}-store", "--device", "cpu"]
    process = subprocess.Popen(
        [sys.executable, "-m", "waysay", *command], stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`waysay features {folder}` failed.")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def timed(features, warm_up):
    """The features, and the wall and CPU seconds for each of those after the first few."""
    results, clocks = [], []
    for result in features:
        results.append(result)
        clocks.append(np.array([time.perf_counter(), time.process_time()]))
    return results, (clocks[-1] - clocks[warm_up - 1]) / (len(results) - warm_up)


def compare(files, workers):
    network, encoder = plain_network(), ENCODERS["resnet18"](CPU)
    results, seconds = {}, {}
    for way, features in {
        "plain": (plain_features(network, Image.open(file)) for file in files),
        "waysay": encode_pictures(encoder, map(Picture.from_file, files), workers),
    }.items():
        if way == "waysay":
            reuse_freed_memory()  # As the command does, and a plain script does not.
        results[way], seconds[way] = timed(features, warm_up=workers)

    print(f"Seconds a panorama, after warming up. Threads: {torch.get_num_threads()}")
    for clock, plain, ours in zip(["wall", "CPU"], *seconds.values(), strict=True):
        print(f"  {clock:4}  plain {plain:.2f}  waysay {ours:.2f}  {plain / ours:.2f}x")
    print("The largest difference from the plain features")
    for name in ("maps", "pooled"):
        plain, ours = (np.stack([row[name] for row in results[way]]) for way in results)
        computed, stored = (np.abs(plain - ours.astype(kind)).max() for kind in ("f4", "f2"))
        print(f"  {name:6}  {computed:.1e} ({stored:.1e} as stored), of {plain.max():.1f} at most")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--panoramas", type=Path, help="a folder of equirectangular JPEGs")
    parser.add_argument("--width", type=int, default=1664)
    parser.add_argument("--count", type=int, default=6, help="panoramas to time, for each worker")
    parser.add_argument("--memory", type=int, nargs="*", default=[4, 16, 48], metavar="COUNT")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        if not options.panoramas:
            make_town(scratch / "town", settings=TINY)
        originals = sorted((options.panoramas or scratch / "town/panoramas").glob("*.jpg"))
        # First, since a child's recorded peak is never below its parent's.
        for count in options.memory:
            folder = fill(scratch / f"memory-{count}", originals, count, options.width)
            print(f"Peak memory with {count} panoramas: {peak_megabytes(folder):.0f} MB")
        workers = worker_count(CPU)
        folder = fill(scratch / "timed", originals, (options.count + 1) * workers, options.width)
        compare(sorted(folder.iterdir()), workers)


if __name__ == "__main__":
    main()
