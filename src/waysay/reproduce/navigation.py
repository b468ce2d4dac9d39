"""The navigation paper's tables, from the pipeline's runs, with its own figures beside ours."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from waysay.data.check import statistics
from waysay.data.routes import read_routes, read_walks
from waysay.files import write_lines
from waysay.metrics.measure import Measure, Score, summarise
from waysay.metrics.paths import PathScorer
from waysay.reproduce import quoted
from waysay.reproduce.pipeline import MAP_STYLE, Pipeline, System
from waysay.reproduce.report import beside, markdown_table, plain_text, with_interval
from waysay.scoring import score_text
from waysay.streets.directions import map_directions

_SIX = quoted.PATH_METRICS[:6]
_STYLES = ("speaker", "text-attn", "mtst", "writer")
_CASES = 4

log = logging.getLogger(__name__)


def reproduce_navigation(
    pipeline: Pipeline, parts: Sequence[str], navigator: str | None = None
) -> str:
    """Make these `PARTS`, write each to a file of its own in `out`, and give them as one report.

    `navigator` is the recipe that the part `pipeline` takes in place of the VLN Transformer.
    """
    with pipeline.running():
        log.info(
            "Scale: %s. Sight: %s. If this is stopped, the same command goes on from there.",
            *(pipeline.scale.name, pipeline.sight),
        )
        tables = _Tables(pipeline, navigator or pipeline.scale.transformer)
        sections = [tables.differences()]
        for part in parts:
            sections.append(PARTS[part](tables))
            write_lines(pipeline.out / f"{part}.md", [sections[0], "", sections[-1]])
    return "\n\n".join(sections)


def compared(
    pipeline: Pipeline, systems: Sequence[System], split: str, seeds: int = 1
) -> list[dict[str, Score]]:
    """Scores with p against the first system. A route's score is its mean over the seeds."""
    routes, scorer = read_routes(pipeline.splits[split]), PathScorer(pipeline.city.graph)

    def measured(system: System) -> list[Measure]:
        files = (pipeline.walks(system, seed, split) for seed in range(seeds))
        runs = (scorer.measure(read_walks(file), routes) for file in files)
        return [
            replace(same[0], rows=sum(m.rows for m in same)) for same in zip(*runs, strict=True)
        ]

    first, *others = map(measured, systems)
    return [summarise(first), *(summarise(each, first) for each in others)]


class _Tables:
    def __init__(self, pipeline: Pipeline, navigator: str) -> None:
        self._pipeline, self._navigator, self._vln = pipeline, navigator, pipeline.scale.transformer

    def differences(self) -> str:
        pipeline, city = self._pipeline, self._pipeline.city
        count = len(read_routes(pipeline.outside_routes()))
        outside = (
            f"those of {pipeline.outside.name}"
            if pipeline.outside
            else "sampled in the training area, with generated directions"
        )
        generated = " The data are generated." if city.origin and city.origin.generated else ""
        return (
            "# The navigation paper's experiments\n\n"
            f"Ours: {pipeline.data.resolve().name}, {len(pipeline.train_routes)} training routes, "
            f"with the sight `{pipeline.sight}`, at the scale `{pipeline.scale.name}`. The {count} "
            f"outside routes are {outside}. Dev chose each checkpoint.{generated} "
            "Figures in square brackets are quoted from the paper, which had Touchdown's 6,526 "
            "training routes, their panoramas and Manh-50's 31,000; its style models were trained "
            "on 9,000 routes of all splits. Intervals are 95%, and p is a paired test of TC."
        )

    def table_2(self) -> str:
        return self._navigation(
            "Table 2: pre-training on outside routes", self._table_2_systems(), _SIX
        )

    def table_3(self) -> str:
        styles = (MAP_STYLE, *_STYLES)
        return self._navigation(
            "Table 3: the style model's parts", [[System(self._vln, s) for s in styles]], _SIX
        )

    def table_4(self) -> str:
        title = "Table 4: the distance left, on successes and on failures"
        return self._navigation(title, self._table_2_systems(), ("S_SPD", "F_SPD"))

    def _table_2_systems(self) -> list[list[System]]:
        styles = (None, MAP_STYLE, "mtst", "writer")
        return [[System(each, style) for style in styles] for each in ("rconcat", "ga", self._vln)]

    def _navigation(self, title: str, groups: list[list[System]], metrics: Sequence[str]) -> str:
        parts = [f"## {title}"]
        for split in self._pipeline.splits:
            rows = []
            for systems in groups:
                for system, scores in zip(
                    systems, compared(self._pipeline, systems, split), strict=True
                ):
                    key = system.navigator.removesuffix("-finetuned"), system.style
                    theirs = dict(
                        zip(
                            quoted.PATH_METRICS, quoted.NAVIGATION[split].get(key, ()), strict=False
                        )
                    )
                    rows.append(
                        [system, *(beside(scores[m], theirs.get(m)) for m in metrics), _p(scores)]
                    )
            header = [f"On {split}", *metrics, "p against the group's first"]
            parts.append(markdown_table(header, rows))
        return "\n\n".join(parts)

    def table_5(self) -> str:
        pipeline = self._pipeline
        files = {style: pipeline.written(style) for style in _STYLES}
        files["mtst, given people's masked text"] = pipeline.written("mtst", restyle=True)
        scored = score_text(
            [*files.values()],
            [pipeline.splits["dev"]],
            graph=pipeline.data,
            landmarks=pipeline.landmarks,
        )
        metrics = [
            m
            for m in (*quoted.TEXT_METRICS, "tuple-F1", "turns", "absent-places")
            if m in scored[0]
        ]
        rows = []
        for name, scores in zip(files, scored, strict=True):
            theirs = dict(zip(quoted.TEXT_METRICS, quoted.TEXT.get(name, ()), strict=False))
            rows.append([name, *(beside(scores[m], theirs.get(m)) for m in metrics)])
        note = (
            "On dev. Text-Attn and MTST are given each route's generated map-style directions. "
            "The paper does not say what its MTST was given, so the last row has the other reading."
        )
        table = markdown_table(["Model", *metrics], rows)
        return f"## Table 5: the directions written\n\n{note}\n\n{table}"

    def table_7(self) -> str:
        pipeline, rows = self._pipeline, list[Sequence[object]]()
        outside = read_routes(pipeline.outside_routes())
        for name, city, routes in (
            ("train", pipeline.city, pipeline.train_routes),
            ("outside", pipeline.outside_city, outside),
        ):
            found = statistics(city, routes)
            means = (found.panoramas_per_route, found.words, found.sentences, found.junctions)
            rows.append([name, found.routes, found.panoramas, *(f"{mean:.1f}" for mean in means)])
        rows += [[f"Quoted: {name}", *figures] for name, figures in quoted.DATA_SETS.items()]
        header = [
            "Routes",
            "Paths",
            "Panoramas",
            "Panoramas a path",
            "Words",
            "Sentences",
            "Junctions",
        ]
        return f"## Table 7: the data\n\n{markdown_table(header, rows)}"

    def table_8(self) -> str:
        is_frozen = self._vln == "vln-transformer"
        whole = System(
            "vln-transformer-no-split" if is_frozen else "vln-transformer-finetuned-no-split"
        )
        results = compared(self._pipeline, [whole, System(self._vln)], "dev")
        rows = [
            [
                name,
                *(beside(scores[m], figure) for m, figure in zip(_SIX, theirs, strict=True)),
                _p(scores),
            ]
            for (name, theirs), scores in zip(quoted.SPLITTING.items(), results, strict=True)
        ]
        table = markdown_table(["On dev", *_SIX, "p"], rows)
        return f"## Table 8: splitting into sentences\n\n{table}"

    def figure_5(self) -> str:
        city, routes = self._pipeline.city, read_routes(self._pipeline.splits["dev"])
        written = {style: read_routes(self._pipeline.written(style)) for style in _STYLES}
        parts = ["## Figure 5: the first dev routes, as each model tells them"]
        for row, (route, path) in enumerate(
            zip(routes, city.graph.paths_of(routes[:_CASES]), strict=False)
        ):
            texts = {"reference": route.text, MAP_STYLE: map_directions(city, path)}
            texts |= {style: own[row].text for style, own in written.items()}
            cells = [[name, plain_text(text)] for name, text in texts.items()]
            parts.append(markdown_table([plain_text(f"Route {route.id}"), "Directions"], cells))
        return "\n\n".join(parts)

    def gain(self) -> str:
        seeds, parts = self._pipeline.scale.seeds, ["## The gain from pre-training with `writer`"]
        systems = [System(self._navigator, style) for style in (None, MAP_STYLE, "writer")]
        for split in self._pipeline.splits:
            results = compared(self._pipeline, systems, split, seeds)
            against_map = ["", "", _p(compared(self._pipeline, systems[1:], split, seeds)[1])]
            alone, rows = results[0]["TC"].value, []
            for system, scores, p_value in zip(systems, results, against_map, strict=True):
                gain = f"{(scores['TC'].value or 0) / alone - 1:+.0%}" if alone else "n/a"
                rows.append([system, with_interval(scores["TC"]), gain, _p(scores), p_value])
            header = [
                f"On {split}, {seeds} seeds",
                "TC",
                "Gain",
                "p against none",
                "p against map-style",
            ]
            parts.append(markdown_table(header, rows))
        return "\n\n".join([*parts, "Quoted: the paper gains 8.7% with MTST, on Touchdown's test."])


def _p(scores: dict[str, Score]) -> str:
    return "" if (p_value := scores["TC"].p_value) is None else f"{p_value:.4f}"


PARTS: dict[str, Callable[[_Tables], str]] = {
    "table-7": _Tables.table_7,
    "table-5": _Tables.table_5,
    "figure-5": _Tables.figure_5,
    "pipeline": _Tables.gain,
    "table-2": _Tables.table_2,
    "table-3": _Tables.table_3,
    "table-4": _Tables.table_4,
    "table-8": _Tables.table_8,
}
"""The quickest first."""
