"""What the viewer is asked to show: a model that has yet to predict, or a file of predictions."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from os.path import commonpath
from pathlib import Path
from typing import Any

from waysay import api
from waysay.data.json_records import read_objects
from waysay.errors import WaysayError


@dataclass(frozen=True)
class System:
    path: Path
    job: str
    model: Any = None
    """None for a file."""
    inputs: dict[str, Path] = field(default_factory=dict)
    """The data, landmarks and features that a run recorded."""
    evaluations: list[dict[str, Any]] = field(default_factory=list)


def open_system(path: Path) -> System:
    if path.is_file():
        first = next(read_objects(path), ("", {}))[1]
        return System(path, "follow" if first.keys() & {"panoids", "pred"} else "write")

    from waysay.training.run import Run

    model = api.load(str(path))
    job = next(verb for verb in ("follow", "write", "translate") if hasattr(model, verb))
    # `best/` and `last/` belong to the run above them.
    run = Run(path.parent if path.name in ("best", "last") else path)
    inputs = {name: found for name, found in run.saved_inputs() or () if found}
    # A metric that meant nothing at some step is logged as NaN, which no browser parses.
    evaluations = json.loads(json.dumps(run.evaluations()), parse_constant=lambda _: None)
    return System(path, job, model, inputs, evaluations)


def short_names(paths: Sequence[Path]) -> list[str]:
    """Each one's own name or, if that does not tell them apart, as much of its path as does."""
    whole = [path.absolute() for path in paths]
    if len(set(whole)) < len(whole):
        raise WaysayError(f"{max(whole, key=whole.count)} is given twice. Give different ones.")
    for names in ([p.stem if p.is_file() else p.name for p in whole], [p.name for p in whole]):
        if len(set(names)) == len(names):
            return names
    return [path.relative_to(commonpath(whole)).as_posix() for path in whole]
