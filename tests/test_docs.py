"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from itertools import product
from pathlib import Path

import pytest
from PIL import Image
from typer.main import get_command

from waysay.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def example(page, heading, language="sh", number=0):
    section = (ROOT / "docs" / page).read_text().split(f"# {heading}\n")[1]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)[number]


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
    run_all(command, example("writing.md", "With the shipped writer").split("\n", 1)[1])
    run_all(
        command,
        example("writing.md", "The paper's models").replace(
            "mtst --data", "mtst --set model.hidden_size=16 --data"
        ),
    )


def test_the_examples_for_ones_own_city(command, real_data, tmp_path, monkeypatch):
    shutil.copy(real_data / "osm/Helsinki.osm.pbf", tmp_path / "city.osm.pbf")
    monkeypatch.chdir(tmp_path)
    for number in range(2):
        run_all(command, example("follower.md", "In your own city", number=number))


def test_the_translation_example(command, captions, tmp_path, monkeypatch):
    shutil.copytree(captions, tmp_path / "captions")
    monkeypatch.chdir(tmp_path)
    run_all(command, example("translation.md", "Training"))


def commands(group, name="waysay"):
    for word, member in group.commands.items():
        is_group = hasattr(member, "commands")
        yield from commands(member, f"{name} {word}") if is_group else [(f"{name} {word}", member)]


def test_every_command_is_listed_and_every_option_shown_exists():
    known = dict(commands(get_command(app)))
    listed = re.findall(r"^\| `(waysay[a-z ]*[a-z])", (ROOT / "docs/commands.md").read_text(), re.M)
    assert sorted(listed) == sorted(known)
    text = "\n".join(page.read_text() for page in PAGES).replace("\\\n", " ")
    for name, command in known.items():
        options = {option for parameter in command.params for option in parameter.opts}
        for shown in re.findall(rf"{name} ([^`#|\n]*)", text):
            assert options.issuperset(re.findall(r"(?<![\w-])--?[a-z][\w-]*", shown)), shown


@pytest.mark.pretrained
def test_the_example_for_ones_own_corpus(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus/images").mkdir(parents=True)
    Image.new("RGB", (64, 48), "brown").save("corpus/images/dog.jpg")
    texts = {"en": "A dog.\nA cat.\n", "fr": "Un chien.\nUn chat.\n", "images": "dog.jpg\n\n"}
    for split, (suffix, text) in product(("train", "val"), texts.items()):
        Path(f"corpus/{split}.{suffix}").write_text(text)
    run_all(command, example("translation.md", "Your own corpus"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
