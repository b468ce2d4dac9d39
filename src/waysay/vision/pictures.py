"""Pictures as people have them, read as upright RGB."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from waysay.errors import WaysayError

SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
_LEAST_PANORAMA_HEIGHT = 16


@dataclass(frozen=True)
class Picture:
    """A file, or a record in a database, that has not been read yet."""

    name: str
    """Its id as a photograph."""
    panoid: str
    """Its id as a panorama."""
    where: str
    version: str
    """Changes when the picture does."""
    content: Callable[[], bytes]

    @classmethod
    def from_file(cls, path: Path, name: str = "") -> Self:
        if not path.is_file():
            raise WaysayError(f"{path}: No such picture.")
        return cls(name or path.name, path.stem, str(path), file_version(path), path.read_bytes)

    @classmethod
    def from_record(cls, panoid: str, folder: Path, jpeg: Callable[[str], bytes]) -> Self:
        where = f"{folder}, panorama '{panoid}'"
        return cls(panoid, panoid, where, str(folder.resolve()), partial(jpeg, panoid))

    def read(self) -> Image.Image:
        try:
            with Image.open(BytesIO(self.content())) as image:
                return _as_rgb(ImageOps.exif_transpose(image))
        except UnidentifiedImageError:
            reason = "it is in no known format"
        except Image.DecompressionBombError as error:
            raise WaysayError(f"{self.where} is too large. {error}") from None
        except (OSError, ValueError, SyntaxError) as error:
            reason = str(error)
        raise WaysayError(
            f"{self.where} is not a whole picture: {reason}. Replace or remove it, and run again."
        )

    def read_panorama(self) -> Image.Image:
        image = self.read()
        if not is_panorama(image):
            raise WaysayError(
                f"{self.where} is {image.width} x {image.height}, and an equirectangular panorama "
                "is twice as wide as it is high. For photographs, choose another --encoder."
            )
        return image


def picture_files(folder: Path) -> dict[str, Path]:
    """By their paths within the folder, without hidden ones or those in linked folders."""
    found = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: path
        for name, path in found.items()
        if path.suffix.lower() in SUFFIXES and "/." not in f"/{name}" and not path.is_dir()
    }


def is_panorama(image: Image.Image) -> bool:
    return abs(image.width - 2 * image.height) <= 1 and image.height >= _LEAST_PANORAMA_HEIGHT


def file_version(path: Path) -> str:
    status = path.stat()
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        # Pillow's own conversion clips at 255, which turns nearly everything white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        # What lies under a transparent pixel is arbitrary. A viewer shows the page.
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
