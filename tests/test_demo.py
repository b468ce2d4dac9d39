import socket

import pytest
from typer.testing import CliRunner

from waysay.cli.demo import app
from waysay.demo import BASELINE, SEEING, SHUFFLED, run_demo
from waysay.errors import WaysayError


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The whole demo with its control, run with no network."""
    out = tmp_path_factory.mktemp("demo")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("used the network"))
        return out, run_demo(out, control=True)


def test_an_agent_that_sees_completes_half_and_twice_as_many_as_one_that_cannot(finished):
    completed = {name: scores["TC"].value for name, scores in finished[1].items()}
    assert completed[SEEING] >= max(50, 2 * completed[SHUFFLED], 2 * completed[BASELINE])


def test_a_second_run_reports_the_same_and_harms_nothing(finished):
    out, agents = finished
    (out / "notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    result = CliRunner().invoke(app, ["--out", str(out)], catch_exceptions=False)

    (row,) = (line.split() for line in result.stdout.splitlines() if line.startswith(SEEING))
    assert row[1] == f"{agents[SEEING]['TC'].value:.1f}"
    assert "generated" in result.stdout
    assert "generated" in agents[SEEING]["TC"].signature
    assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_a_folder_of_other_things_is_refused(tmp_path):
    (tmp_path / "walks").mkdir()
    with pytest.raises(WaysayError, match="something other than a demo"):
        run_demo(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["walks"]
