"""The translation paper's Table 2 and Figure 3, and the two weaknesses that it reports."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from waysay import api
from waysay.data.parallel import Parallel, read_parallel
from waysay.data.pictures import Pictures, open_pictures
from waysay.files import write_lines
from waysay.metrics.bleu import bleu
from waysay.metrics.choices import choose
from waysay.metrics.measure import Measure, summarise
from waysay.metrics.texts import TextScorer
from waysay.recipes import as_overrides, load_recipe
from waysay.reproduce.report import line_chart, markdown_table, with_interval
from waysay.reproduce.scales import PAPER, Scale
from waysay.training.run import Run

QUOTED = {
    "rnn-baseline": (9.41, 24.71),
    "rnn-a": (19.16, 34.23),
    "rnn-b": (20.89, 35.97),
    "rnn-c": (22.74, 37.68),
    "rnn-d": (17.74, 32.39),
}
"""BLEU and METEOR in the paper's Table 2."""
_METRICS = ("BLEU", "METEOR", "repeats")
_LENGTH_BANDS = (1, 10, 15, 20, np.inf)


def reproduce_translation(
    data: Path,
    out: Path,
    features: Path | None = None,
    scale: Scale = PAPER,
    overrides: Sequence[str] = (),
) -> str:
    """Train and test each system, write `report.md` and `figure-3.svg`, and give the report."""
    languages = load_recipe("rnn-c", overrides).data
    test = read_parallel(data, "test", languages["source"], languages["target"])
    pictures = open_pictures(features, test.source_file) if features else None
    curves, outputs = {}, {}

    def run(recipe: str, name: str, sources: list[str], seen: Pictures | None) -> list[str]:
        settings = [*as_overrides(scale.settings(recipe, "translate")), *overrides]
        settings.append(f"data.only_with_pictures={'true' if seen else 'false'}")
        # A resumed run recalls its settings, and would pass off another scale's as this one's.
        if saved := Run(out / name).saved_progress():
            Run(out / name).check_same_recipe(saved, load_recipe(recipe, settings))
        given = features if seen else None
        progress = api.train(
            recipe, data, out / name, features=given, overrides=settings, resume=True
        )
        curves[name] = [(entry["epoch"], entry["dev"]["BLEU"]) for entry in progress.history]
        translator = api.load(out / name)
        results = translator.stream(sources, pictures=seen if translator.inputs.encoder else None)
        lines = [found[0].text for found in results]
        write_lines(out / f"{name}.{languages['target']}", lines)
        return lines

    for recipe in ("rnn-baseline", "rnn-a", "rnn-b", "rnn-c"):
        outputs[recipe] = run(recipe, recipe, test.sources, None)
    report = [
        "# The translation paper's systems",
        f"Tested on {test.target_file.name}, {len(test.targets)} lines. Intervals are 95%, and "
        "p is a paired test of BLEU against the row above. The baseline is given no pictures.",
        "## Table 2",
        _table(outputs, test.targets, languages["target"]),
    ]
    if pictures:
        pictures.check_count(len(test.sources), str(test.source_file))
        rows = pictures.rows_of(np.arange(len(test.sources)))
        lines, seen = np.flatnonzero(rows >= 0), replace(pictures, rows=rows[rows >= 0])
        sources, targets = ([side[n] for n in lines] for side in (test.sources, test.targets))
        both = {r: run(r, f"{r}-pictured", sources, seen) for r in ("rnn-c", "rnn-d")}
        report.append(f"## Trained and tested on lines with pictures only ({len(lines)} in test)")
        report.append(_table(both, targets, languages["target"]))
    else:
        report.append("Architecture D was not run: it needs --features.")

    embeddings = {"double embeddings (C)": curves["rnn-c"], "one embedding (B)": curves["rnn-b"]}
    write_lines(out / "figure-3.svg", [line_chart(embeddings, "epoch", "dev BLEU")])
    report += ["## Figure 3", "![Dev BLEU by epoch](figure-3.svg)", "## BLEU by source length"]
    report.append(_by_length(outputs, test, languages["target"]))
    lengths = ", ".join(f"{name} {curve[-1][0]}" for name, curve in curves.items())
    settings = ", ".join([f"the scale `{scale.name}`", *overrides])
    report.append(f"Epochs trained: {lengths}. Settings: {settings}.")
    write_lines(out / "report.md", [text := "\n\n".join(report)])
    return text


def _table(outputs: dict[str, list[str]], references: list[str], lang: str) -> str:
    available = [metric for metric in choose((), lang, False, None) if metric in _METRICS]
    measured = TextScorer({"the references": references}, lang, available).measure(
        [*outputs.items()]
    )
    rows = []
    for name, measures, above in zip(outputs, measured, [None, *measured], strict=False):
        scores = summarise(measures, above)
        p_value = scores["BLEU"].p_value
        ours = (with_interval(scores.get(metric)) for metric in _METRICS)
        rows.append([name, *ours, "" if p_value is None else f"{p_value:.4f}", *QUOTED[name]])
    header = ["System", "BLEU", "METEOR", "Repeats a word, %", "p", "Quoted BLEU", "Quoted METEOR"]
    return markdown_table(header, rows)


def _by_length(outputs: dict[str, list[str]], test: Parallel, lang: str) -> str:
    words = np.array([len(source.split()) for source in test.sources])
    measures = [bleu(lines, [[t] for t in test.targets], lang) for lines in outputs.values()]
    rows = []
    for low, high in pairwise(_LENGTH_BANDS):
        if (band := (low <= words) & (words < high)).any():
            name = f"{low} or more" if high == np.inf else f"{low} to {high - 1}"
            values = (Measure("", "", m.rows[band], m.reduce).value for m in measures)
            rows.append([name, band.sum(), *(f"{value:.2f}" for value in values)])
    return markdown_table(["Words", "Lines", *outputs], rows)
