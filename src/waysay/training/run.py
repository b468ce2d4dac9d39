"""A run's folder: `best/`, `last/`, the recipe, its inputs, the log, and what resuming needs."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from torch import Tensor

from waysay.checkpoint import read_tensors, save_checkpoint, write_tensors
from waysay.config import Recipe, parse
from waysay.data.json_records import read_objects
from waysay.errors import WaysayError
from waysay.files import locked, remove, write_lines
from waysay.training.task import Task

_MAY_CHANGE_ON_RESUME = {"epochs", "max_steps", "patience", "save_minutes", "device", "precision"}


class Progress(BaseModel):
    """Where a run stands. Random state follows from the seed and the step, so none is saved."""

    recipe: Recipe
    fingerprint: str
    overrides: list[str] = []
    step: int = 0
    epoch: int = 0
    batch: int = 0
    """Steps already taken in this epoch."""
    loss: float = 0.0
    targets: int = 0
    """The loss and the targets summed since the last evaluation."""
    seconds: float = 0.0
    best: float | None = None
    evaluations_since_best: int = 0
    ended_early: bool = False
    """The last entry of the history is from a stop between two scheduled evaluations."""
    history: list[dict[str, Any]] = []


class Inputs(BaseModel):
    """Where a run's data lay when it was last trained. Resuming does not depend on it."""

    data: Path
    landmarks: Path | None = None
    features: Path | None = None


class Run:
    def __init__(self, folder: Path, inputs: Inputs | None = None) -> None:
        self.folder, self.best, self.last = folder, folder / "best", folder / "last"
        self._inputs = inputs
        self._resume_file = folder / "resume.safetensors"
        self._displaced_best = folder / "resume-best.safetensors"

    def check_unused(self) -> None:
        if self.saved_progress():
            raise WaysayError(
                f"{self.folder} already holds a run. Add --resume to go on with it, "
                "or choose another folder."
            )
        if self._resume_file.exists():
            return  # A run that was killed before its first save was whole.
        if self.best.exists() or self.last.exists():
            raise WaysayError(
                f"{self.folder} holds a run that cannot go on, since {self._resume_file.name} is "
                "gone. Choose another folder; --init starts from these weights."
            )
        if self.folder.exists() and any(self.folder.glob("[!.]*")):
            raise WaysayError(f"{self.folder} already holds other files. Choose another folder.")

    @contextmanager
    def claimed(self, progress: Progress) -> Iterator[None]:
        """Keep other runs out of the folder, and bring it back to where `progress` stands."""
        with locked(self.folder):
            if not progress.step:
                self.check_unused()
                write_tensors(self._resume_file, {}, progress.model_dump_json())
                remove(self.best)
                remove(self.last)
            if self._displaced_best.exists():
                self._displaced_best.replace(self.best / "weights.safetensors")
            write_lines(self.folder / "recipe.json", [progress.recipe.model_dump_json(indent=2)])
            if self._inputs:
                paths = {name: str(path.absolute()) for name, path in self._inputs if path}
                write_lines(self.folder / "inputs.json", [json.dumps(paths, indent=2)])
            yield

    def saved_inputs(self) -> Inputs | None:
        """None for a run from before these were recorded."""
        return next((parse(Inputs, own, where) for where, own in self._read("inputs.json")), None)

    def evaluations(self) -> list[dict[str, Any]]:
        return [evaluation for _, evaluation in self._read("log.jsonl")]

    def _read(self, name: str) -> Iterable[tuple[str, dict[str, Any]]]:
        return read_objects(self.folder / name) if (self.folder / name).is_file() else ()

    def saved_progress(self) -> Progress | None:
        if not self._resume_file.exists():
            return None
        try:
            progress = Progress.model_validate_json(read_tensors(self._resume_file)[1])
        except ValidationError:
            raise WaysayError(
                f"{self._resume_file} is damaged. Choose another folder; --init starts from the "
                "run's weights."
            ) from None
        return progress if progress.step else None

    def saved_tensors(self) -> dict[str, Tensor]:
        return read_tensors(self._resume_file)[0]

    def save(
        self, task: Task, progress: Progress, state: Mapping[str, Tensor], is_best: bool
    ) -> None:
        """`state` holds the weights again, so that one rename moves all that resuming reads."""
        save_checkpoint(self.last, task.card, task.tokenizer, task.model)
        if is_best and progress.ended_early and self.best.exists():
            # An unbroken run would not have evaluated here, so resuming brings the old best back.
            write_tensors(self._displaced_best, read_tensors(self.best / "weights.safetensors")[0])
        if is_best:
            save_checkpoint(self.best, task.card, task.tokenizer, task.model, twin=self.last)
        write_tensors(self._resume_file, state, progress.model_dump_json())
        write_lines(self.folder / "log.jsonl", map(json.dumps, progress.history))

    def check_same_recipe(self, saved: Progress, recipe: Recipe) -> None:
        """A resumed run may change its limits and its hardware, and nothing else."""
        before, after = (_flatten(each.model_dump()) for each in (saved.recipe, recipe))
        for key in sorted(before.keys() | after.keys()):
            may_change = key.removeprefix("train.") in _MAY_CHANGE_ON_RESUME
            # A model may have gained a setting since the run was saved.
            may_change |= key.startswith("model.") and key not in before
            if before.get(key) != after.get(key) and not may_change:
                raise WaysayError(
                    f"{self.folder} was trained with {key} = {before.get(key)!r}, and cannot "
                    f"resume with {after.get(key)!r}. Use --init to start a new run from it."
                )


def _flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        nested = isinstance(value, dict)
        flat |= _flatten(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat
