"""The whole navigation pipeline on a generated town, and a report that shows it."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from waysay import api
from waysay.data.routes import read_routes, read_walks
from waysay.errors import WaysayError
from waysay.features import Store, write_store
from waysay.metrics.measure import Score
from waysay.reproduce.pipeline import MAP_STYLE, Pipeline, System
from waysay.reproduce.scales import DEMO, Scale
from waysay.scoring import score_walks
from waysay.town import TownSettings, make_town
from waysay.viewer.report import write_report

SMALL_TOWN = TownSettings(train_routes=1000)
"""A third of the usual routes, which is quicker, and leaves outside routes something to add."""
BASELINE, SHUFFLED, ALONE = "forward-only", "shuffled-panoramas", "no pre-training"
_RESTYLERS = ("mtst", "writer")
_CAPTIONS = (
    "A woman in a red coat waits at a traffic light.",
    "Two men are crossing a busy street.",
    "A child rides a bicycle past a shop.",
)
_SHOWN_DIRECTIONS = 6
_INTRO = (
    "Everything in this town is generated, so these figures say nothing about real streets. An "
    "agent that sees panoramas learns the town's own directions, after pre-training on outside "
    "routes in one of three styles. The test routes lie in a district that training never entered."
)


@dataclass(frozen=True)
class Outcome:
    scores: dict[str, dict[str, Score]]
    """Each agent's, on the town's test routes, with p against the one that had no pre-training."""
    translations: list[tuple[str, str]]
    report: Path

    def table(self) -> list[list[str]]:
        rows = [["agent", "TC", "95% interval", "p", "SPD", "SED", "nDTW"]]
        for name, scores in self.scores.items():
            completed = scores["TC"]
            interval = "{:.1f} to {:.1f}".format(*completed.interval) if completed.interval else ""
            p_value = "" if completed.p_value is None else f"{completed.p_value:.4f}"
            others = (f"{scores[metric].value:.1f}" for metric in rows[0][4:])
            rows.append([name, f"{completed.value:.1f}", interval, p_value, *others])
        return rows


def run_demo(
    out: Path, control: bool = False, settings: TownSettings = SMALL_TOWN, scale: Scale = DEMO
) -> Outcome:
    """Work that `out` already holds is reused.

    `control` adds an agent trained and run with the panoramas shuffled among the nodes.
    """
    town = out / "town"
    if not (town / "panoramas").is_dir():
        if out.is_file() or any(out.glob("[!.]*")):
            raise WaysayError(f"{out} holds something other than a demo. Choose another folder.")
        make_town(town, settings=settings)

    pipeline = Pipeline(town, out / "pipeline", scale, features=town / "features")
    styles = {ALONE: None} | {f"pre-trained, {s}": s for s in (MAP_STYLE, *_RESTYLERS)}
    with pipeline.running():
        files = {name: pipeline.walks(System("town", s), 0, "test") for name, s in styles.items()}
    if control:
        blind = replace(pipeline, out=out / "control", features=out / "shuffled-features")
        if not (out / "shuffled-features").exists():
            shuffle_panoramas(town / "features", out / "shuffled-features")
        with blind.running():
            files[SHUFFLED] = blind.walks(System("town"), 0, "test")

    routes = read_routes(pipeline.splits["test"])
    walks = {name: read_walks(file) for name, file in files.items()}
    walks[BASELINE] = api.load(BASELINE).follow(routes, pipeline.city)
    scores = dict(
        zip(walks, score_walks([*walks.values()], pipeline.splits["test"], town), strict=True)
    )
    translations = [*zip(_CAPTIONS, api.load("en-de").translate(_CAPTIONS), strict=True)]
    outcome = Outcome(scores, translations, out / "report.html")

    texts = {s: read_routes(pipeline.outside_routes(s)) for s in (MAP_STYLE, *_RESTYLERS)}
    directions = [
        (route, {style: own[row].text for style, own in texts.items()})
        for row, route in enumerate(texts[MAP_STYLE][:_SHOWN_DIRECTIONS])
    ]
    header, *rows = outcome.table()
    write_report(
        outcome.report,
        pipeline.city,
        title="waysay in a generated town",
        intro=_INTRO,
        table=(header, rows),
        routes=routes,
        walks=walks,
        directions=directions,
        panoramas=town / "panoramas",
        translations=translations,
    )
    return outcome


def shuffle_panoramas(folder: Path, out: Path) -> None:
    """Copy a store's maps, each to a random node, so that looking tells an agent nothing."""
    store = Store(folder)
    maps = store.array("maps")
    header = store.header.model_copy(update={"encoder": f"{store.header.encoder}, shuffled"})
    order = np.random.default_rng(0).permutation(len(maps))
    write_store(out, header, list(store.rows), ({"maps": maps[row]} for row in order))
