"""The built package is whole, and its shipped models work offline outside the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROGRAM = """
import socket, sys
socket.socket.connect = lambda *_: sys.exit("used the network")
import waysay
route, city = waysay.Route(0, ("3_1", "3_2", "3_3", "4_3")), sys.argv[1]
written = waysay.load("writer").write([route], city)
print(waysay.__file__)
print(written[0].text)
print(waysay.load("follower").follow(written, city)[0].actions)
print(*waysay.load("en-de").translate(["A dog runs."]))
"""


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder)
    return folder


def files(package):
    found = (path for path in package.rglob("[!.]*") if "__pycache__" not in path.parts)
    return {path.relative_to(package) for path in found}


def test_it_holds_every_file_of_the_package(unpacked):
    assert files(unpacked / "waysay") == files(ROOT / "src/waysay")


@pytest.mark.parametrize(("model", "megabytes"), [("en-de", 12), ("follower", 15), ("writer", 10)])
def test_a_shipped_model_is_small_and_has_a_card(unpacked, model, megabytes):
    folder = unpacked / "waysay/shipped" / model
    assert sum(file.stat().st_size for file in folder.iterdir()) <= megabytes * 10**6
    assert "## Licence" in (folder / "README.md").read_text()


def test_the_shipped_models_work(unpacked, streets, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(unpacked)}
    printed = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, streets], cwd=tmp_path, env=environment, text=True
    )
    source, directions, actions, german = printed.splitlines()
    assert Path(source).is_relative_to(unpacked)
    assert "right" in directions
    assert "R" in actions
    assert "Hund" in german
