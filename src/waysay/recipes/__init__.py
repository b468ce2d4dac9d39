"""Recipes: TOML files that name an architecture and its settings. The built-in ones lie here."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from waysay.config import Recipe, TrainSettings, nearest, parse
from waysay.errors import WaysayError
from waysay.files import PathLike, read_text
from waysay.jobs.registry import job_of

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def load_recipe(name: PathLike, overrides: Sequence[str] = ()) -> Recipe:
    """A built-in recipe or a file, with `KEY=VALUE` overrides applied and defaults filled in."""
    where = f"Recipe {name}"
    try:
        return _resolved(_read(str(name), ()), overrides, where)
    except RecursionError:  # Dotted keys nest without limit, and the parser lets them.
        raise WaysayError(f"{where}: a key or a value is nested too deeply.") from None


def _resolved(values: dict[str, Any], overrides: Sequence[str], where: str) -> Recipe:
    for override in overrides:
        values = _merged(values, _as_table(override))
    train = parse(TrainSettings, values.get("train", {}), where, "train.")
    recipe = parse(Recipe, values | {"train": train}, where)
    job = job_of(recipe.architecture)
    model = parse(job.architectures[recipe.architecture].Settings, recipe.model, where, "model.")
    data = parse(job.data_settings, recipe.data, where, "data.")
    resolved = {"model": model.model_dump(mode="json"), "data": data.model_dump(mode="json")}
    return recipe.model_copy(update=resolved)


def as_overrides(changes: Sequence[str] | Mapping[str, object]) -> list[str]:
    """Overrides as the command line writes them, from either that or a mapping."""
    if not isinstance(changes, Mapping):
        return list(changes)
    for key, value in changes.items():
        if value and isinstance(value, Mapping):
            raise WaysayError(f"Give overrides with dotted keys, as in {{'{key}.NAME': VALUE}}.")
    values = {
        key: json.dumps(value, ensure_ascii=False, default=str) for key, value in changes.items()
    }
    return [f"{key}={'none' if value == 'null' else value}" for key, value in values.items()]


def _read(name: str, children: tuple[Path, ...]) -> dict[str, Any]:
    """The file's values on top of those of its `base`."""
    path = BUILT_IN.get(name, children[-1].parent / name if children else Path(name))
    if not path.is_file():
        what = f"{children[-1]}: the base '{name}'" if children else f"'{name}'"
        raise WaysayError(
            f"{what} is neither a recipe nor a file. {nearest(name.lower(), BUILT_IN)}"
        )
    if (path := path.resolve()) in children:
        raise WaysayError(f"{path} is, through 'base', its own base.")
    try:
        values = tomllib.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise WaysayError(f"{path} is not valid TOML: {error}.") from None
    if "base" not in values:
        return values
    return _merged(_read(str(values.pop("base")), (*children, path)), values)


def _as_table(override: str) -> dict[str, Any]:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise WaysayError(f"--set {override}: expected KEY=VALUE, as in train.max_steps=100.")
    try:
        value = None if text.lower() == "none" else tomllib.loads(f"value = {text}")["value"]
    except ValueError:
        value = text  # A shell has eaten the quotes, if there were any.
    # A third part is a parameter's name, which has dots of its own.
    for part in reversed(key.split(".", 2)):
        value = {part: value}
    return dict(value or {})


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    if "batch_size" in changes:
        merged.pop("batch_tokens", None)  # It would otherwise win over the newer setting.
    for key, value in changes.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            merged[key] = _merged(old if isinstance(old := base.get(key), dict) else {}, value)
        else:
            merged[key] = value
    return merged
