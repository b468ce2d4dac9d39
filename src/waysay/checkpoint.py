"""A model on disk: a folder of JSON and safetensors that loads offline and runs no code.

`checkpoint.json`, `tokenizer.json` and `frozen.safetensors` (weights that training leaves alone)
never change during a run. So the folder is renamed into place once, and a later save replaces
`weights.safetensors` alone: a checkpoint is whole at every moment.
"""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
from pydantic import BaseModel
from pydantic_core import from_json
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer
from torch import Tensor, nn

from waysay.config import parse
from waysay.errors import WaysayError, examples
from waysay.files import PathLike, read_text, replacing, write_lines

FORMAT_VERSION = 1


class Card(BaseModel):
    """`checkpoint.json`: with the tokeniser, all that it takes to build the model."""

    format_version: int = FORMAT_VERSION
    job: str
    architecture: str
    model: dict[str, Any]
    inputs: dict[str, Any]
    """What the model was trained to read, such as its sight. The job gives this its meaning."""


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    card: Card
    tokenizer: Tokenizer

    def weights(self) -> dict[str, Tensor]:
        frozen = self.folder / "frozen.safetensors"
        trained, _ = read_tensors(self.folder / "weights.safetensors")
        return trained | (read_tensors(frozen)[0] if frozen.exists() else {})

    def restore(self, model: nn.Module, growing: tuple[str, ...] = ()) -> None:
        """Fill in every weight. Tables named in `growing` may have gained rows for new words."""
        saved, own = self.weights(), model.state_dict()
        for name in saved.keys() & growing:
            own[name] = own[name][: len(saved[name])]
        shapes = [{name: tuple(t.shape) for name, t in side.items()} for side in (saved, own)]
        if differing := sorted({name for name, _ in shapes[0].items() ^ shapes[1].items()}):
            raise WaysayError(
                f"The weights in {self.folder} do not fit this model: {examples(differing)} "
                "differ. Use the sizes that it was trained with."
            )
        for name, tensor in own.items():
            tensor.copy_(saved[name])


def open_checkpoint(model: PathLike) -> Checkpoint:
    """Open a checkpoint folder, a run's best checkpoint (else its last), or a shipped model."""
    path = Path(model)
    folders = (path, path / "best", path / "last", Path(__file__).parent / "shipped" / path)
    folder = next((each for each in folders if (each / "checkpoint.json").is_file()), None)
    if folder is None:
        raise WaysayError(
            f"{path} is not a checkpoint, a run that has saved one, or a shipped model."
        )
    card = folder / "checkpoint.json"
    fields = _parsed(card, from_json)
    if not isinstance(fields, dict) or not isinstance(fields.get("format_version"), int | float):
        raise WaysayError(f"{card} is damaged: it has no 'format_version'.")
    if fields["format_version"] > FORMAT_VERSION:
        raise WaysayError(f"{folder} was saved by a newer waysay. Upgrade to load it.")
    tokenizer = _parsed(folder / "tokenizer.json", Tokenizer.from_str)
    return Checkpoint(folder, parse(Card, fields, str(card)), tokenizer)


def _parsed(path: Path, parser: Callable[[str], Any]) -> Any:
    text = read_text(path)
    try:
        return parser(text)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # tokenizers may panic, which is not even an Exception.
        raise WaysayError(f"{path} is damaged: {error}.") from None


def save_checkpoint(
    folder: Path, card: Card, tokenizer: Tokenizer, model: nn.Module, twin: Path | None = None
) -> None:
    """Make or update a checkpoint. It shares its frozen weights with `twin`, if that exists."""
    trained, frozen = split_weights(model)
    if folder.exists():
        write_tensors(folder / "weights.safetensors", trained)
        return
    with replacing(folder) as scratch:
        write_lines(scratch / "checkpoint.json", [card.model_dump_json(indent=2)])
        write_lines(scratch / "tokenizer.json", [tokenizer.to_str()])
        write_tensors(scratch / "weights.safetensors", trained)
        if frozen and twin and twin.exists():
            _link(twin / "frozen.safetensors", scratch / "frozen.safetensors")
        elif frozen:
            write_tensors(scratch / "frozen.safetensors", frozen)


def _link(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # Not every file system has hard links.
        shutil.copyfile(source, target)


def split_weights(model: nn.Module) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The model's state as (trained, frozen)."""
    trained = model.state_dict()
    names = [name for name, parameter in model.named_parameters() if not parameter.requires_grad]
    frozen = {name: trained.pop(name) for name in names}
    return trained, frozen


def write_tensors(path: Path, tensors: Mapping[str, Tensor], note: str = "") -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with replacing(path) as scratch:
        try:
            safetensors.torch.save_file(plain, scratch, {"note": note})
        except SafetensorError as error:
            raise WaysayError(f"{path} could not be saved, and is unchanged: {error}") from None
        # safetensors makes files that only their owner can read, whatever the umask.
        scratch.chmod(path.parent.stat().st_mode & 0o666)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], str]:
    """The tensors, and the note saved with them."""
    try:
        with safe_open(path, "pt") as file:
            names, note = file.keys(), (file.metadata() or {}).get("note", "")
            return {name: file.get_tensor(name) for name in names}, note
    except (SafetensorError, FileNotFoundError) as error:
        raise WaysayError(f"{path} is missing or damaged: {error}.") from None
