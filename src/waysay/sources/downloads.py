"""The published data sets, each pinned to a commit and verified file by file."""

import hashlib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from pooch import HTTPDownloader

from waysay.config import nearest
from waysay.errors import WaysayError
from waysay.files import PathLike, replacing
from waysay.progress import track

GITHUB = "https://raw.githubusercontent.com"
_SILENCE_SECONDS = 30


@dataclass(frozen=True)
class DataSet:
    credit: str
    repository: str
    commit: str
    folder: str
    """Where its files lie in the repository: empty, or ending with a slash."""
    files: Mapping[str, str]
    """Each file's path within the folder, and its git blob id."""

    def url(self, file: str, mirror: str) -> str:
        return f"{mirror.rstrip('/')}/{self.repository}/{self.commit}/{self.folder}{file}"


def data_sets() -> dict[str, DataSet]:
    manifest = tomllib.loads((files("waysay.sources") / "datasets.toml").read_text("utf-8"))
    return {name: DataSet(**fields) for name, fields in manifest.items()}


def find_data_set(name: str) -> DataSet:
    known = data_sets()
    if name not in known:
        raise WaysayError(f"There is no data set '{name}'. {nearest(name, known)}")
    return known[name]


def blob_id(path: Path) -> str:
    """What `git hash-object` prints for the file."""
    header = b"blob %d\0" % path.stat().st_size
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(header)).hexdigest()


def download(data_set: DataSet, out: PathLike, mirror: str = GITHUB) -> list[Path]:
    """Fetch the files that `out` lacks, and return them. Each appears verified or not at all."""
    if not mirror.startswith(("http://", "https://")):
        raise WaysayError(f"The mirror '{mirror}' must start with http:// or https://.")
    out = Path(out)
    for file, expected in data_set.files.items():
        if (out / file).exists() and blob_id(out / file) != expected:
            raise WaysayError(
                f"{out / file} is not the published file: it is edited, cut short, from another "
                "data set or has other line ends. Move it away, or choose another --out."
            )
    missing = [file for file in data_set.files if not (out / file).exists()]
    for done, file in enumerate(track(missing, "Downloading", len(missing))):
        url = data_set.url(file, mirror)
        try:
            _fetch(url, out / file, data_set.files[file])
        except OSError as error:
            wanted = "".join(f"\n  {name}" for name in missing[done:])
            raise WaysayError(
                f"Could not get {url}: {error}\nRun the command again to go on from there, or give "
                f"--mirror URL. To place the files by hand, save these from "
                f"{data_set.url('', GITHUB)} under {out}, then run it again to verify them:{wanted}"
            ) from None
    return [out / file for file in missing]


def _fetch(url: str, path: Path, expected: str) -> None:
    """Raises OSError, as every error of the HTTP client is one."""
    with replacing(path) as scratch:
        HTTPDownloader(chunk_size=2**16, timeout=_SILENCE_SECONDS)(url, scratch, pooch=None)
        if blob_id(scratch) != expected:
            raise OSError(f"the reply, of {scratch.stat().st_size} bytes, is not the pinned file.")
