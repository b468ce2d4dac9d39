"""Parallel text: Multi30K's checkout, or plain `train.en` and `train.de`."""

from dataclasses import dataclass
from pathlib import Path

from waysay.data.lines import read_lines
from waysay.errors import WaysayError, examples

SPLIT_NAMES = {
    "train": ("train",),
    "dev": ("val", "dev", "valid"),
    "test": ("test", "test_2016_flickr", "test2016"),
}
_PLACES = (".", "data/task1/raw", "task1/raw", "raw")


@dataclass(frozen=True)
class Parallel:
    source_file: Path
    target_file: Path
    sources: list[str]
    targets: list[str]


def read_parallel(folder: Path, split: str, source: str, target: str) -> Parallel:
    source_file, target_file = (_find(folder, split, lang) for lang in (source, target))
    sources, targets = read_lines(source_file), read_lines(target_file)
    # An editor may leave empty lines at the end of one file, which shifts nothing.
    while (
        len(sources) != len(targets) and not (longer := max(sources, targets, key=len))[-1].strip()
    ):
        longer.pop()
    for file, lines in ((source_file, sources), (target_file, targets)):
        # Two such files have equal counts, and would train as one pair.
        if len(lines) == 1 and "\r" in lines[0].strip():
            raise WaysayError(
                f"{file} line 1: a lone carriage return does not end a line, so the whole file is "
                "this one. Save it with Unix or Windows line ends."
            )
    if len(sources) != len(targets):
        raise WaysayError(
            f"{source_file} has {len(sources)} lines and {target_file} has {len(targets)}. "
            "Each line needs its translation on the same line of the other file."
        )
    return Parallel(source_file, target_file, sources, targets)


def _find(folder: Path, split: str, lang: str) -> Path:
    names = [f"{name}.{lang}" for name in SPLIT_NAMES[split]]
    for place in _PLACES:
        for name in names:
            for path in (folder / place / name, folder / place / f"{name}.gz"):
                if path.is_file():
                    return path
    if not folder.is_dir():
        raise WaysayError(
            f"{folder} is not a folder. Give one that holds a file for each language, with a "
            "sentence a line, as train.en and train.de."
        )
    held = sorted(path.name for path in folder.glob("[!.]*"))
    if split != "train" and not any(name.startswith(SPLIT_NAMES[split]) for name in held):
        remedy = "Hold some pairs out of training, and save them under that name."
    else:
        remedy = "The languages are set with data.source and data.target."
    raise WaysayError(
        f"{folder} has no {' or '.join(names)}; it holds {examples(held) or 'nothing'}. {remedy}"
    )


def split_of(text_file: Path) -> str:
    """`val` for `val.en.gz`."""
    return text_file.name.partition(".")[0]


def find_picture_list(text_file: Path) -> Path | None:
    """What names each line's picture: `val.images`, or Multi30K's `image_splits/val.txt`."""
    split, folder = split_of(text_file), text_file.resolve().parent
    candidates = (folder / f"{split}.images", folder.parent / "image_splits" / f"{split}.txt")
    return next((path for path in candidates if path.is_file()), None)
