"""From pictures, StreetLearn's database or other people's `.npy` files to a feature store."""

import logging
from collections.abc import Sequence
from pathlib import Path

from waysay import projection
from waysay.config import nearest
from waysay.errors import WaysayError, examples
from waysay.features import UNRECORDED, MapFiles, StoreHeader, YawConvention, check_ids
from waysay.files import PathLike, check_unused
from waysay.sources.streetlearn import is_database, open_database
from waysay.tensors import choose_device
from waysay.vision.encoders import ENCODERS, PANORAMA_DEFAULT, PHOTOGRAPH_DEFAULT
from waysay.vision.pictures import SUFFIXES, Picture, file_version, is_panorama, picture_files
from waysay.vision.resuming import build_store
from waysay.vision.workers import encode_pictures, worker_count

log = logging.getLogger(__name__)


def extract_features(
    source: PathLike,
    out: PathLike,
    *,
    encoder: str | None = None,
    device: str = "auto",
    yaw_convention: YawConvention | None = None,
) -> None:
    """Make the store `out` from the folder `source`, going on from any unfinished attempt.

    Without `encoder`, the first picture's shape says whether these are panoramas or photographs.
    `yaw_convention` is for `.npy` files whose channel count does not give it away.
    """
    source, out = Path(source), Path(out)
    check_unused(out)
    if encoder is not None and encoder not in ENCODERS:
        raise WaysayError(f"'{encoder}' is not an encoder. {nearest(encoder, ENCODERS)}")
    if not source.is_dir():
        raise WaysayError(f"{source} is not a folder. Give the folder that holds the pictures.")
    if (source / "store.json").exists():
        raise WaysayError(f"{source} is a feature store already. Give it to --features.")

    paths = sorted(path for path in source.iterdir() if not path.name.startswith("."))
    suffixes = {path.suffix.lower() for path in paths}
    if ".npy" in suffixes and suffixes.isdisjoint(SUFFIXES):
        if encoder:
            raise WaysayError(f"{source} holds features and no pictures. Leave out --encoder.")
        _convert(MapFiles(source), out, yaw_convention)
    elif yaw_convention:
        raise WaysayError(f"--yaw-convention is for .npy files, and {source} is not such a folder.")
    elif files := picture_files(source):
        names = sorted(files, key=lambda name: "/" in name)
        _encode([Picture.from_file(files[name], name) for name in names], out, encoder, device)
    elif is_database(source):
        with open_database(source) as database:
            records = [Picture.from_record(id_, source, database.jpeg) for id_ in database.panoids]
            _encode(records, out, encoder, device)
    else:
        raise WaysayError(
            f"{source} holds {examples([path.name for path in paths]) or 'nothing'}. Expected "
            f"pictures ({', '.join(SUFFIXES)}), <panoid>.npy files, or StreetLearn's LevelDB with "
            "its CURRENT and MANIFEST files."
        )


def _encode(pictures: Sequence[Picture], out: Path, name: str | None, device_name: str) -> None:
    if name is None:
        name = PANORAMA_DEFAULT if is_panorama(pictures[0].read()) else PHOTOGRAPH_DEFAULT
    encoder = ENCODERS[name](device := choose_device(device_name))
    if encoder.for_panoramas:
        # Their ids leave out the folder, so thumbnails below would clash with them.
        pictures = [each for each in pictures if "/" not in each.name] or pictures
    ids = [picture.panoid if encoder.for_panoramas else picture.name for picture in pictures]
    check_ids(ids)
    kind = "panoramas" if encoder.for_panoramas else "photographs"
    log.info("Encoding %d %s with %s on %s.", len(ids), kind, name, device)

    by_id = dict(zip(ids, pictures, strict=True))
    convention = projection.YAW_CONVENTION if encoder.for_panoramas else None
    build_store(
        out,
        StoreHeader(encoder=name, yaw_convention=convention),
        {id_: picture.version for id_, picture in by_id.items()},
        lambda missing: encode_pictures(
            encoder, (by_id[id_] for id_ in missing), worker_count(device)
        ),
    )


def _convert(files: MapFiles, out: Path, yaw_convention: YawConvention | None) -> None:
    convention = yaw_convention or files.yaw_convention
    log.info("Converting %d maps. Yaw convention: %s.", len(files.paths), convention)
    build_store(
        out,
        StoreHeader(encoder=UNRECORDED, yaw_convention=convention),
        {panoid: file_version(path) for panoid, path in files.paths.items()},
        lambda missing: ({"maps": files.read(panoid)} for panoid in missing),
    )
