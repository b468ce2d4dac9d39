"""The votes file: a study on the first line, and then a vote a line, only ever added to."""

import codecs
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field
from pydantic_core import from_json

from waysay.config import parse
from waysay.data.tables import words
from waysay.errors import WaysayError
from waysay.files import holding, write_lines
from waysay.viewer.judging.study import FORMAT_VERSION, QUESTIONS, Side, Study


def _plain_name(name: str) -> str:
    """So that a judge who returns is known, however they type their name."""
    if not 1 <= len(name := words(name).casefold()) <= 100:
        raise ValueError("A judge's name has 1 to 100 characters")
    return name


JudgeName = Annotated[str, AfterValidator(_plain_name)]


class Vote(BaseModel):
    """Systems are given by their place in the study's list, and a tie as None."""

    judge: JudgeName
    pair: int = Field(ge=0)
    left: int
    """The system that was shown on the left."""
    describes: int | None
    aligned: int | None

    @classmethod
    def from_sides(
        cls, judge: str, pair: int, shown: Sequence[int], answers: Mapping[str, Side]
    ) -> Self:
        system = {"left": shown[0], "right": shown[1], "tie": None}
        chosen = {question: system[answers[question]] for question in QUESTIONS}
        return cls(judge=judge, pair=pair, left=shown[0], **chosen)


class Votes:
    """A votes file as it was read. Only one that is `opened` may be added to."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise WaysayError(f"There is no votes file {path}. Name one with --votes.")
        lines = path.read_bytes().splitlines(keepends=True)
        # A kill may cut the last line short. That vote was never acknowledged.
        if lines and not lines[-1].endswith((b"\n", b"\r")) and not _as_json(lines[-1]):
            lines.pop()
        self._whole_bytes = len(b"".join(lines).rstrip(b"\r\n"))
        objects = self._objects(lines)
        where, header = next(objects, ("", {}))
        if not isinstance(version := header.get("format_version"), int):
            raise WaysayError(
                f"{path} is not a votes file: its first line has no whole number as "
                "'format_version'. Name another with --votes."
            )
        if version > FORMAT_VERSION:
            raise WaysayError(f"{path} was written by a newer waysay. Upgrade to read it.")
        self.study = parse(Study, header, where)
        self.by_pair: list[dict[str, Vote]] = [{} for _ in self.study.pairs]
        for where, fields in objects:
            vote = parse(Vote, fields, where)
            if self._is_new(vote, where):
                self.by_pair[vote.pair][vote.judge] = vote

    def _objects(self, lines: list[bytes]) -> Iterator[tuple[str, dict[str, Any]]]:
        for number, line in enumerate(lines, start=1):
            where = f"{self.path} line {number}"
            if fields := _as_json(line):
                yield where, fields
            elif line.removeprefix(codecs.BOM_UTF8).strip():
                raise WaysayError(f"{where}: not a JSON object in UTF-8. Is this the votes file?")

    def _is_new(self, vote: Vote, where: str) -> bool:
        """False for a vote that is already here. One that cannot be right is an error."""
        systems = self.study.pairs[vote.pair].systems if vote.pair < len(self.by_pair) else ()
        if not {vote.left, vote.describes, vote.aligned} <= {*systems, None}:
            raise WaysayError(f"{where}: the study has no pair {vote.pair} with these systems.")
        earlier = self.by_pair[vote.pair].get(vote.judge)
        if earlier and (earlier.describes, earlier.aligned) != (vote.describes, vote.aligned):
            raise WaysayError(
                f"{where}: '{vote.judge}' has already judged this pair, and otherwise. "
                "A judge has one vote on a pair."
            )
        return not earlier

    def wanted(self, pair: int) -> int:
        """How many more judges the pair needs."""
        return max(0, self.study.judges - len(self.by_pair[pair]))

    def add(self, votes: Sequence[Vote]) -> None:
        """These are on the disk when it returns."""
        lines = b"".join(b"\n" + vote.model_dump_json().encode() for vote in votes)
        try:
            with self.path.open("rb+") as file:
                # Whatever a kill or a full disk left after the last whole vote is dropped.
                file.truncate(self._whole_bytes)
                file.seek(self._whole_bytes)
                file.write(lines + b"\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise WaysayError(f"The vote could not be saved: {error.strerror}.") from None
        self._whole_bytes += len(lines)
        for vote in votes:
            self.by_pair[vote.pair][vote.judge] = vote


def _as_json(line: bytes) -> dict[str, Any] | None:
    try:
        value = from_json(line.removeprefix(codecs.BOM_UTF8))
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


@contextmanager
def opened(path: Path, study: Study | None = None) -> Iterator[Votes]:
    """The file, for this process alone. Given a study, it is begun or checked to hold that one."""
    if study is None or path.exists():
        Votes(path)  # Refuses another kind of file before a lock is left beside it.
    refusal = f"Another waysay is adding to {path} right now. Stop it first."
    with holding(path.with_name(f".{path.name}.lock"), refusal):
        if study and not path.exists():
            write_lines(path, [json.dumps(study.model_dump())])
        votes = Votes(path)
        if study and votes.study != study.model_copy(update={"note": votes.study.note}):
            raise WaysayError(
                f"{path} holds another study: of {' and '.join(votes.study.systems)}, with --pairs "
                f"{len(votes.study.routes)} --judges {votes.study.judges} --seed "
                f"{votes.study.seed}. Give the same files and options, or another --votes."
            )
        yield votes
