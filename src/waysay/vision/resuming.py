"""Work towards a store that survives a kill, and that torchrun's processes share.

Each picture's features are first kept in a small file beside the store, named after the picture and
its version. So processes never write to the same file, and between runs pictures may be added,
replaced or removed. Once none is missing, one process hands them all to `write_store`.
"""

import hashlib
import logging
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from waysay.arrays import Floats
from waysay.features import StoreHeader, as_stored, write_store
from waysay.files import locked, replacing
from waysay.processes import processes
from waysay.progress import track

Compute = Callable[[list[str]], Iterable[Mapping[str, Floats]]]
"""From ids to their features, in the same order."""

log = logging.getLogger(__name__)


def build_store(
    out: Path, header: StoreHeader, versions: Mapping[str, str], compute: Compute
) -> None:
    """Make a store of the ids in `versions`, computing only those that no earlier run finished."""
    out = out.resolve()
    kept = out.with_name(f"{out.name}.unfinished-features")
    parts = {
        name: kept / f"{hashlib.sha256(ascii((header, name, version)).encode()).hexdigest()}.npz"
        for name, version in versions.items()
    }
    with ExitStack() as stack:
        with processes() as (rank, count):
            if rank == 0:
                stack.enter_context(locked(kept / "lock"))
            share = list(parts)[rank::count]
            missing = [name for name in share if not parts[name].exists()]
            if done := len(share) - len(missing):
                log.info("Resuming: %d of %d pictures are done.", done, len(share))
            rows = compute(missing)
            rows = track(rows, "Encoding", len(missing)) if rank == 0 else rows
            for name, features in zip(missing, rows, strict=True):
                with replacing(parts[name]) as scratch, scratch.open("wb") as file:
                    np.savez(file, allow_pickle=False, **as_stored(name, features))
        if rank:
            return
        # Inside `kept`, so that whatever a kill leaves of it goes when that does.
        whole = kept / "store"
        shutil.rmtree(whole, ignore_errors=True)
        write_store(whole, header, list(parts), map(_read_part, parts.values()))
        whole.replace(out)
    shutil.rmtree(kept)
    log.info("Wrote features for %d pictures to %s. Encoder: %s.", len(parts), out, header.encoder)


def _read_part(path: Path) -> dict[str, Floats]:
    with np.load(path) as arrays:
        return dict(arrays)
