"""Settings: typed, with one default each, and unknown keys refused."""

import difflib
from collections.abc import Iterable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from waysay.errors import WaysayError

Parsed = TypeVar("Parsed", bound=BaseModel)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class TrainSettings(Settings):
    """The `[train]` table of a recipe."""

    seed: int = Field(default=10, ge=0, lt=2**32)
    batch_size: int = Field(default=64, ge=1)
    """Examples in one step, over all processes together."""
    batch_tokens: int | None = Field(default=None, ge=1)
    """For text, in place of `batch_size`: the tokens in one step, counted on the longer side."""
    epochs: int = Field(default=100, ge=1)
    max_steps: int | None = Field(default=None, ge=1)
    learning_rate: float = Field(default=2.5e-4, gt=0, le=0.1)
    optimizer: Literal["adam", "muon"] = "adam"
    """`muon` is Muon for the hidden linear layers and Adam for the rest."""
    beta2: float = Field(default=0.999, gt=0, lt=1)
    rates: dict[str, Annotated[float, Field(gt=0, le=0.1)]] = {}
    """Other learning rates, for the parameters whose names begin with each key."""
    warmup_steps: int = Field(default=0, ge=0)
    decay: Literal["none", "linear"] = "none"
    """`linear` falls to zero at the end of the last epoch."""
    weight_decay: float = Field(default=0.0, ge=0, le=1)
    """Decoupled, as in AdamW, and on matrices only."""
    l2: float = Field(default=0.0, ge=0, le=1)
    """This times the sum of all squared weights is added to the loss."""
    clip_norm: float | None = Field(default=None, gt=0)
    select: str = "TC"
    """The dev metric that chooses `best/` and ends the run."""
    patience: int | None = Field(default=None, ge=1)
    """Stop after this many evaluations without a new best."""
    evaluate_every: int = Field(default=1, ge=1)
    """Epochs between evaluations on dev."""
    save_minutes: float = Field(default=5.0, ge=0)
    """The longest time between saves of `last/`. It is also saved at each evaluation."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` is bfloat16 where the hardware multiplies it natively."""


class Recipe(Settings):
    """Everything that decides a run, apart from its data."""

    architecture: str
    model: dict[str, Any] = {}
    data: dict[str, Any] = {}
    train: TrainSettings = TrainSettings()


def nearest(name: str, choices: Iterable[str]) -> str:
    """The next step after an unknown name: the likely one, or else all of them."""
    choices = list(choices)
    close = difflib.get_close_matches(name, choices, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"The choices are: {', '.join(choices)}."


def parse(shape: type[Parsed], values: Any, where: str, prefix: str = "") -> Parsed:
    """Validate `values`, or raise an error that names the place, the key and the value."""
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
    key = prefix + ".".join(str(part) for part in problem["loc"])
    reason = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        known = (prefix + name for name in shape.model_fields)
        raise WaysayError(f"{where}: '{key}' is not a setting. {nearest(key, known)}")
    if problem["type"] == "missing":
        raise WaysayError(f"{where}: '{key}' is missing.")
    if not problem["loc"]:
        raise WaysayError(f"{where}: {reason}.")
    raise WaysayError(f"{where}: '{key}' is {problem['input']!r:.60}. {reason}.")
