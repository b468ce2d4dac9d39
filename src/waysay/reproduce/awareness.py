"""Whether a translator uses its pictures: hide what they show, then give it true or shuffled ones.

This is the probe of Caglayan et al. (2019). Whole captions say nearly all that a picture does, so
only a degraded source can show that a model looks.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from waysay import api
from waysay.data.parallel import read_parallel
from waysay.data.pictures import open_pictures
from waysay.errors import WaysayError
from waysay.files import new_folder, write_lines
from waysay.recipes import load_recipe
from waysay.reproduce.report import markdown_table, with_interval
from waysay.scoring import score_text
from waysay.text.masking import mask_colours_and_nouns

_RECIPE = "translator-fast"


def reproduce_awareness(
    data: Path, out: Path, features: Path | None, overrides: Sequence[str] = ()
) -> str:
    """Train on the lines that have pictures, test once, write `awareness.md` and give it."""
    languages = load_recipe(_RECIPE, overrides).data
    if features is None or languages["source"] != "en":
        raise WaysayError("The image-awareness check needs --features, and English as the source.")
    masked, target = out / "masked", languages["target"]
    if not masked.exists():
        _write_masked(data, masked, features, target)
    arrays, run = masked / "features", out / "awareness"
    api.train(_RECIPE, masked, run, features=arrays, overrides=overrides, resume=True)

    translator, test = api.load(run), read_parallel(masked, "test", "en", target)
    true = open_pictures(arrays, test.source_file)
    files = {}
    for name, pictures in {"shuffled": true.shuffled(), "no": None, "true": true}.items():
        files[name] = out / f"awareness-{name}-pictures.{target}"
        results = translator.stream(test.sources, pictures=pictures)
        write_lines(files[name], (found[0].text for found in results))
    scored = score_text([*files.values()], [test.target_file], target, ["BLEU"])
    rows = [
        [name, with_interval(bleu := scores["BLEU"]), f"{bleu.p_value:.4f}" if bleu.p_value else ""]
        for name, scores in zip(files, scored, strict=True)
    ]
    report = (
        "# Image awareness\n\nColours and nouns are masked in the source, in training and in the "
        f"{len(test.targets)} test lines that have a picture. Intervals are 95%.\n\n"
        + markdown_table(["Pictures", "BLEU", "p against shuffled"], rows)
    )
    write_lines(out / "awareness.md", [report])
    return report


def _write_masked(data: Path, out: Path, features: Path, target: str) -> None:
    with new_folder(out) as folder:
        (folder / "features").mkdir()
        for split in ("train", "dev", "test"):
            text = read_parallel(data, split, "en", target)
            pictures = open_pictures(features, text.source_file)
            pictures.check_count(len(text.sources), str(text.source_file))
            lines = np.flatnonzero(pictures.rows_of(np.arange(len(text.sources))) >= 0)
            sources = (mask_colours_and_nouns(text.sources[line]) for line in lines)
            write_lines(folder / f"{split}.en", sources)
            write_lines(folder / f"{split}.{target}", (text.targets[line] for line in lines))
            np.save(folder / "features" / split, pictures.of_lines(lines)[0].astype(np.float16))
