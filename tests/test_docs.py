"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def example(page, heading, language="sh"):
    section = (ROOT / "docs" / page).read_text().split(f"# {heading}\n")[1]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


def run_all(command, lines):
    for line in lines.splitlines():
        words = shlex.split(line)[1:]
        if words[0] == "train":
            words += ["--set", "train.max_steps=2"]
        status, _, err = command(*words)
        assert status == 0, (line, err)


def test_the_navigation_and_python_examples(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_all(command, example("navigation.md", "From data to a score"))
    run_all(command, example("navigation.md", "Sampling routes"))
    exec(example("python.md", "Python", "python"), {})


def test_the_translation_example(command, captions, tmp_path, monkeypatch):
    shutil.copytree(captions, tmp_path / "captions")
    monkeypatch.chdir(tmp_path)
    run_all(command, example("translation.md", "Training"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
