"""`waysay judge`."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from waysay.cli.options import AsJson, Landmarks, Seed
from waysay.cli.output import print_table
from waysay.cli.view import NoBrowser, Pictures, Port, show
from waysay.errors import WaysayError

if TYPE_CHECKING:
    from waysay.metrics.measure import Score
    from waysay.viewer.judging.votes import Votes

app = Typer()
log = logging.getLogger(__name__)


@app.command()
def judge(
    files: Annotated[
        list[Path] | None, Argument(metavar="A B [C]", help="Route files from `waysay write`.")
    ] = None,
    gold: Annotated[
        Path | None, Option(metavar="ROUTES", help="The same routes, with people's directions.")
    ] = None,
    graph: Annotated[Path | None, Option(metavar="DIR", help="The routes' graph.")] = None,
    landmarks: Landmarks = None,
    pictures: Pictures = None,
    votes_file: Annotated[
        Path, Option("--votes", metavar="FILE", help="Where the study and its votes are kept.")
    ] = Path("votes.jsonl"),
    pairs: Annotated[
        int | None, Option(min=1, metavar="N", help="For every two files.  [default: up to 170]")
    ] = None,
    judges: Annotated[int, Option(min=1, max=1000, metavar="N", help="For each pair.")] = 5,
    seed: Seed = 0,
    note: Annotated[str, Option(help="Kept with a new study, and printed in its report.")] = "",
    report: Annotated[bool, Option("--report", help="Print the results so far.")] = False,
    as_json: AsJson = False,
    tasks: Annotated[
        Path | None, Option("--export", metavar="CSV", help="Write tasks for a crowd platform.")
    ] = None,
    answers: Annotated[
        Path | None, Option("--import", metavar="CSV", help="Add a crowd platform's answers.")
    ] = None,
    host: Annotated[
        str, Option(metavar="NAME", help="This machine's name or address, to let others in.")
    ] = "127.0.0.1",
    port: Port = 8643,
    no_browser: NoBrowser = False,
) -> None:
    """Have people compare directions, blind and in pairs. Run it again to go on."""
    from waysay.data.cities import read_city
    from waysay.viewer.judging import crowd
    from waysay.viewer.judging.study import design
    from waysay.viewer.judging.votes import Votes, opened

    if (tasks and (report or answers)) or (as_json and not report):
        raise WaysayError("--export stands alone, and --json goes with --report.")
    if report or answers:
        _require_systems(Votes(votes_file), files)
        if answers:
            with opened(votes_file) as votes:
                log.info("Added %d votes.", crowd.import_answers(answers, votes))
        if report:
            _print_report(Votes(votes_file), as_json)
        return

    if not files or len(files) < 2 or gold is None or graph is None:
        raise WaysayError("Give two or more files of directions, with --gold and --graph.")
    study, material = design(files, gold, pairs=pairs, judges=judges, seed=seed, note=note)
    city = read_city(graph, landmarks, need_links=False)
    for route in material.routes:
        city.graph.nodes_of(route.panoids, route.where)
    if tasks:
        for path in (tasks, crowd.replay_page_of(tasks)):
            if path.exists() or path.resolve() == votes_file.resolve():
                raise WaysayError(f"{path} is taken, and may hold answers. Export to a new name.")
        with opened(votes_file, study) as votes:
            count = crowd.export_tasks(tasks, votes, material, city)
        log.info("Wrote %d tasks, and their routes to %s.", count, crowd.replay_page_of(tasks))
        return

    from waysay.viewer.judging.booth import booth_app
    from waysay.viewer.pictures import Views, own_pictures
    from waysay.viewer.server import listen

    views = Views(city.graph, pictures or own_pictures(graph))
    with listen(port, host) as listener, opened(votes_file, study) as votes:
        log.info("%s: %s", votes_file, _progress(votes))
        show(booth_app(votes, material, city, views, host), listener, host, no_browser)


def _require_systems(votes: "Votes", files: list[Path] | None) -> None:
    from waysay.viewer.systems import short_names

    if files and sorted(short_names(files)) != sorted(votes.study.systems):
        raise WaysayError(
            f"{votes.path} compares {' and '.join(votes.study.systems)}, and not these files. "
            "Name their own votes file with --votes."
        )


def _progress(votes: "Votes") -> str:
    cast = [judge for own in votes.by_pair for judge in own]
    wanted = len(votes.study.pairs) * votes.study.judges
    return f"{len(cast)} of {wanted} votes, from {len(set(cast))} judges."


def _print_report(votes: "Votes", as_json: bool) -> None:
    from waysay.viewer.judging.table import comparisons

    found, note = comparisons(votes), votes.study.note
    if as_json:
        print(json.dumps({"note": note, "comparisons": [*map(asdict, found)]}, indent=2))
        return
    print(f"{note}\n{_progress(votes)}".lstrip())
    for systems in dict.fromkeys(each.systems for each in found):
        own = [each for each in found if each.systems == systems]
        print(f"\n{' vs '.join(systems)}: {own[0].votes} votes on {own[0].pairs} pairs")
        rows = [["choice, % (95% interval)", *systems, "tie", "p", "agreement"]]
        for each in own:
            shares = map(_with_interval, (each.first, each.second, each.tie))
            p_value = "n/a" if each.first.p_value is None else f"{each.first.p_value:.4f}"
            agreement = "n/a" if each.agreement is None else f"{each.agreement:.2f}"
            rows.append([each.question, *shares, p_value, agreement])
        print_table(rows)


def _with_interval(score: "Score") -> str:
    interval = " ({:.1f} to {:.1f})".format(*score.interval) if score.interval else ""
    return f"{score.value:.1f}{interval}"
