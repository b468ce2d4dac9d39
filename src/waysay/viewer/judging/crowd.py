"""Crowd platforms: tasks go out as CSV, and answers come back as CSV."""

import csv
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel

from waysay.config import parse
from waysay.data.tables import words, write_rows
from waysay.errors import WaysayError, examples
from waysay.files import read_text, write_lines
from waysay.streets.city import City
from waysay.viewer.drawing import drawn_city, drawn_route
from waysay.viewer.judging.study import QUESTIONS, Material, Side, Study
from waysay.viewer.judging.votes import JudgeName, Vote, Votes
from waysay.viewer.pages import page

_ANSWER_COLUMNS = ("judge", *QUESTIONS)
_NEEDED = ("task", *_ANSWER_COLUMNS)
_FORMULA = re.compile(r"\s*[=+\-@]")

log = logging.getLogger(__name__)


class _Answer(BaseModel):
    judge: JudgeName
    describes: Side
    aligned: Side


def _tasks(study: Study) -> Iterator[tuple[str, int, int, list[int]]]:
    """A task for each judge that a pair needs: its id, the pair, its turn, and the sides."""
    for number, pair in enumerate(study.pairs):
        for turn in range(study.judges):
            chance = study.chance("task", number, turn)
            # It starts with a letter, so that no spreadsheet takes it for a number.
            yield f"t{chance.getrandbits(48):012x}", number, turn, chance.sample(pair.systems, 2)


def replay_page_of(tasks: Path) -> Path:
    return tasks.with_name(f"{tasks.name}.html")


def export_tasks(path: Path, votes: Votes, material: Material, city: City) -> int:
    """Write a row for each vote still wanted and a page that plays their routes. Gives the rows."""
    study, replay, rows = votes.study, replay_page_of(path), []
    for task, pair, turn, sides in _tasks(study):
        if turn < votes.wanted(pair):
            route = study.pairs[pair].route
            texts = [material.routes[route].text, *(material.texts[route][s] for s in sides)]
            rows.append([task, f"{quote(replay.name)}#{route + 1}", *texts, "", "", ""])
    study.chance("export").shuffle(rows)
    routes = [drawn_route(city.graph, route) for route in material.routes]
    write_lines(replay, [page("route", "A route", {"city": drawn_city(city), "routes": routes})])
    header = ["task", "route", "reference", "left", "right", *_ANSWER_COLUMNS]
    write_rows(path, [header, *([*map(_inert, row)] for row in rows)])
    return len(rows)


def _inert(cell: str) -> str:
    """On one line, and with the apostrophe that stops a spreadsheet running it as a formula."""
    return f"'{words(cell)}" if _FORMULA.match(cell) else words(cell)


def import_answers(path: Path, votes: Votes) -> int:
    """Add the file's new votes, or none of them if any row is wrong. Gives their number.

    A platform may give one worker several tasks of a pair, and then the first answer stands.
    """
    tasks = {task: (pair, sides) for task, pair, _, sides in _tasks(votes.study)}
    # Rows are tried on a copy, so that each is checked against those above it too.
    trial, new, answered = Votes(votes.path), [], False
    left_out: dict[str, list[str]] = defaultdict(list)
    for line, row in _rows(path):
        where = f"{path} line {line}"
        if not any(row[question] for question in QUESTIONS):
            continue
        if row["task"] not in tasks:
            raise WaysayError(
                f"{where}: {row['task']!r:.40} is not a task of {votes.path}. "
                "Was it exported from another study?"
            )
        (pair, sides), answer = tasks[row["task"]], parse(_Answer, row, where)
        vote, answered = Vote.from_sides(answer.judge, pair, sides, dict(answer)), True
        earlier = trial.by_pair[pair].get(vote.judge)
        if earlier and earlier != vote:
            left_out["their judges had already judged those pairs"].append(str(line))
        elif not earlier and not trial.wanted(pair):
            left_out["their pairs have all their judges"].append(str(line))
        elif not earlier:
            trial.by_pair[pair][vote.judge] = vote
            new.append(vote)
    if not answered:
        raise WaysayError(f"{path} holds no answers. Fill in {', '.join(_ANSWER_COLUMNS)}.")
    for reason, lines in left_out.items():
        log.warning("Left out, as %s: lines %s.", reason, examples(lines))
    votes.add(new)
    return len(new)


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The needed cells of each row below the header, in lower case."""
    text = read_text(path)
    separator = max(",;\t", key=lambda mark: _has_header(text, mark))
    reader = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    header: list[str] = []
    try:
        for cells in reader:
            if set(_NEEDED) <= set(names := [*map(_column, cells)]):
                header = names
            elif header and any(map(str.strip, cells)):
                if len(cells) != len(header) and any(map(str.strip, cells[1:])):
                    raise WaysayError(
                        f"{path} line {reader.line_num}: it has {len(cells)} cells and the header "
                        f"has {len(header)}. Put quotes around any text that holds '{separator}'."
                    )
                row = dict.fromkeys(_NEEDED, "")
                for name, cell in zip(header, cells, strict=False):
                    # A platform may hand back our empty columns beside the answers of that name.
                    if name in row and cell.strip():
                        row[name] = words(cell).lower()
                yield reader.line_num, row
    except csv.Error as error:
        raise WaysayError(f"{path} line {reader.line_num}: {error}. Check the quotes.") from None
    if not header:
        raise WaysayError(f"{path} has no header with the columns {', '.join(_NEEDED)}.")


def _has_header(text: str, separator: str) -> bool:
    return any(
        set(_NEEDED) <= {_column(cell.replace('"', "")) for cell in line.split(separator)}
        for line in text.splitlines()
    )


def _column(name: str) -> str:
    """Mechanical Turk returns `Input.task`, `Answer.aligned` and `WorkerId`."""
    name = re.sub(r"^(input|answer)\.", "", words(name).lower())
    return "judge" if re.fullmatch(r"worker[ _]?id", name) else name
