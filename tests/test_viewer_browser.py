"""The pages, driven in headless Chromium. Every vote here is test input, and no person's."""

import csv
import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from viewing import (
    FILE_NAME,
    FORMULA,
    PLACE,
    ROUTES,
    SCRIPT,
    STREET,
    TEXTS,
    WALKS,
    serving,
    started,
    train_stand_ins,
    write_data,
)

from waysay import api
from waysay.data.cities import read_city
from waysay.records import Route
from waysay.streets.sampling import route_between
from waysay.viewer.judging.votes import Votes
from waysay.viewer.playground import playground_app
from waysay.viewer.report import write_report
from waysay.viewer.runs import Wishes, runs_app

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 60_000
NOTE_PAINTED_WORDS = """
window.painted = {};
const { fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
  const { e: x, f: y } = this.getTransform();
  painted[text] = { x, y, font: this.font };
  fillText.call(this, text, ...rest);
};
"""


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    given = os.environ.get("WAYSAY_TEST_BROWSER")
    if not (path := given or next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs a browser: install Chromium, or name it in WAYSAY_TEST_BROWSER")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def page(browser):
    """Every test also checks that no script failed or ran from data, and nothing was sent out."""
    page = browser.new_page(viewport={"width": 1280, "height": 720}, reduced_motion="reduce")
    page.set_default_timeout(PATIENCE_MS)
    page.add_init_script(NOTE_PAINTED_WORDS)
    errors, messages, hosts = [], [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: messages.append(message.text))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield page
    # The page's policy would stop markup that got in, and so hide it from `ran`.
    assert not [message for message in messages if "Content Security Policy" in message]
    assert page.evaluate("window.ran") is None
    assert not errors
    assert hosts <= {"127.0.0.1", None}
    page.close()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def walks(data):
    files = [data / f"{FILE_NAME}.jsonl", data / "perfect.jsonl"]
    with serving(runs_app(files, Wishes(data=data))) as address:
        yield address


@pytest.fixture(scope="module")
def models(tmp_path_factory, streets, captions):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("models"))
        train_stand_ins(streets, captions)
    return folder


def painted(page, text):
    """Where and how the map has painted these words, once it is up to date."""
    page.evaluate("async () => { for (const _ of 'abc') await new Promise(requestAnimationFrame) }")
    return page.evaluate("text => painted[text]", text)


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_replay_by_keyboard(page, walks, data):
    page.goto(walks)
    counter, odds = page.locator(".counter"), page.locator(".odds").first
    view, node = page.get_by_alt_text("The view ahead").first, read_city(data).graph.index
    for keys, step, sentence, likeliest, seen in [
        ([], 0, "Go east.", "Forward90%", f"{node['0_0']}/90"),
        (["ArrowRight"] * 3, 3, "Turn left.", "Forward60%", f"{node['3_0']}/90"),
        (["End", "ArrowRight"], 6, f"Stop at {PLACE}.", "Left70%", f"{node['3_3']}/0"),
        (["ArrowLeft"], 5, "Turn left.", "Left60%", f"{node['3_2']}/0"),
        (["Home"], 0, "Go east.", "Forward90%", f"{node['0_0']}/90"),
    ]:
        for key in keys:
            page.keyboard.press(key)
        expect(counter).to_have_text(f"{step} / 6")
        expect(page.locator("mark.attended")).to_have_text(sentence)
        expect(odds.locator(".likeliest")).to_have_text(likeliest)
        expect(view).to_have_attribute("src", f"/views/{seen}")
    expect(view).to_have_js_property("naturalWidth", 480)

    for key in ("End", "ArrowLeft", "Space"):
        page.keyboard.press(key)
    expect(counter).to_have_text("6 / 6")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".detail h2")).to_have_text("Route r1")
    expect(page.locator(".detail .badge")).to_have_text(["Wrong start", "Arrived"])
    page.get_by_label("Next episode").click()
    page.reload()
    expect(page.locator(".detail h2")).to_have_text("Route r2")
    assert_fits_a_phone(page)


def test_sorting_and_filtering(page, walks):
    page.goto(walks)
    listed = page.locator(".rows b")
    page.get_by_role("button", name="Wrong turn").click()
    expect(listed).to_have_text(["r2"])
    page.get_by_role("button", name="All").click()
    page.get_by_label("Only one of the two arrived").check()
    expect(listed).to_have_text(["r1", "r2", "r3", "r4", "r5"])

    # The failed walks end 4, 5, 4, 2 and 3 hops from the goal.
    page.get_by_label("Sort").select_option("SPD")
    expect(listed).to_have_text(["r4", "r5", "r1", "r3", "r2"])
    page.get_by_label("max").fill("3")
    page.get_by_label("Reverse the order").click()
    expect(listed).to_have_text(["r5", "r4"])
    page.get_by_label("Search").fill("walk on")
    expect(listed).to_have_text(["r4"])


def test_the_map_pans_and_zooms(page, walks):
    page.goto(walks)
    before = painted(page, PLACE)
    page.mouse.move(600, 300)
    page.mouse.down()
    page.mouse.move(640, 330)
    page.mouse.up()
    after = painted(page, PLACE)
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((40, 30))

    scale = page.inner_text(".ruler")
    page.mouse.wheel(0, 300)
    page.mouse.wheel(0, 300)
    expect(page.locator(".ruler")).not_to_have_text(scale)
    page.get_by_label("Fit the route").click()
    assert painted(page, PLACE) == before


def test_directions_and_names_stay_text(page, walks):
    page.goto(walks)
    expect(page).to_have_title(f"{FILE_NAME} and perfect · waysay")
    expect(page.locator(".summary .legend")).to_have_text([FILE_NAME, "perfect"])
    expect(page.locator(".rows p")).to_have_text(TEXTS)
    assert painted(page, PLACE)["font"].startswith("bold")  # These directions name it.
    assert painted(page, STREET)
    page.keyboard.press("ArrowDown")
    expect(page.locator(".directions")).to_have_text(SCRIPT)
    assert not painted(page, PLACE)["font"].startswith("bold")


def test_writers_beside_the_reference(page, data):
    with serving(runs_app([data / "alpha.json", data / "gamma.json"], Wishes(data=data))) as url:
        page.goto(f"{url}#4")
        texts = ["Ay on, r3.", f"{FORMULA} {SCRIPT} on, r3.", "Go on."]
        expect(page.locator(".version .prose")).to_have_text(texts)
        expect(page.locator(".version").first.locator("mark")).to_have_text(["Ay", ", r3"])
        expect(page.locator(".version").last.locator("mark")).to_have_text(["Go"])


def test_a_translator_and_its_curves(page, models, captions):
    with serving(runs_app([models / "en-de"], Wishes())) as address:
        page.goto(f"{address}#2")
        for lang, where in (("en", ".source p"), ("de", ".version:last-child .prose")):
            line = (captions / f"val.{lang}").read_text().splitlines()[1]
            expect(page.locator(where)).to_have_text(line)
        page.get_by_label("Training", exact=True).click()
        loss = page.get_by_role("img", name="Training loss")
        expect(loss.locator("circle title").last).to_contain_text("Step 3,")
        assert_fits_a_phone(page)


def test_the_playground(page, data, models, monkeypatch):
    monkeypatch.chdir(models)
    city = read_city(data)

    def click(east, north):
        """The city spans 0 to 90 m east and -10 to 90 m north, at the largest fitted scale."""
        box = page.locator("canvas").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.mouse.click(x + 3.2 * (east - 45), y - 3.2 * (north - 40))

    with serving(playground_app(city)) as address:
        page.goto(address)
        page.get_by_role("button", name="Follow", exact=True).click()
        expect(page.locator(".status")).to_contain_text("choose a start")
        click(0, 10)
        page.get_by_role("button", name="Turn").click()
        page.get_by_label("Directions").fill(SCRIPT)
        with page.expect_response("**/follow") as reply:
            page.keyboard.press("Enter")
        (walk,) = api.load("follower").follow([Route(0, ("0_1",), SCRIPT, 180)], city, explain=True)
        assert [city.graph.panoids[n] for n in reply.value.json()["path"]] == [*walk.panoids]
        assert reply.value.request.post_data_json["heading"] == pytest.approx(180)
        expect(page.locator(".outcome .prose")).to_have_text(SCRIPT)
        expect(page.locator(".counter")).to_have_text("{0} / {0}".format(len(walk.panoids) - 1))

        page.get_by_label("Write", exact=True).click()
        click(10, 0)
        click(30, 20)
        (written,) = api.load("writer").write([route_between(city.graph, "1_0", "3_2")], city)
        expect(page.locator(".outcome .prose")).to_have_text(written.text)
        expect(page.locator(".counter")).to_have_text("4 / 4")
        page.get_by_role("button", name="Follow these").click()
        expect(page.get_by_label("Directions")).to_have_value(written.text)
        expect(page.locator(".odds")).to_be_visible()
        assert_fits_a_phone(page)

        page.get_by_label("Translate", exact=True).click()
        page.get_by_label("English").fill("A red dog runs.")
        (german,) = api.load("en-de").translate(["A red dog runs."])
        assert german
        expect(page.locator("output")).to_have_text(german)


def test_a_judging_round_outlives_a_killed_server(page, data, tmp_path, command):
    votes, files = tmp_path / "votes.jsonl", [data / "alpha.json", data / "gamma.json"]
    study = ["judge", *files, "--gold", data / "data/dev.json", "--graph", data, "--votes", votes]
    study += ["--pairs", 3, "--judges", 2]

    def sign_in(name):
        page.get_by_label("Your name or id").fill(name)
        page.get_by_role("button", name="Start").click()

    def vote(done):
        """For alpha on the first question, and a tie on the second."""
        expect(page.locator(".standing")).to_contain_text(f"{done} of 3")
        texts = page.locator(".candidates .prose").all_inner_texts()
        ours = min(texts, key=len)
        route = ROUTES[int(ours[-2])]
        assert {*texts} == {f"Ay on, {route.id}.", f"{FORMULA} {SCRIPT} on, {route.id}."}
        expect(page.locator(".reference .prose")).to_have_text(route.text)
        for key in ("13"[texts.index(ours)], "5", "Enter"):
            page.keyboard.press(key)

    with started(*study) as (_, address):
        page.goto(address)
        sign_in("j1")
        vote(0)
        expect(page.locator(".standing")).to_contain_text("1 of 3")
    vote(1)
    expect(page.get_by_role("alert")).to_contain_text("not answering")

    with started(*study, port=urlsplit(address).port):
        page.get_by_role("button", name="Save and go on").click()
        expect(page.locator(".standing")).to_contain_text("2 of 3")
        page.get_by_role("button", name="Leave").click()
        page.emulate_media(reduced_motion="no-preference")
        sign_in("j2")
        expect(page.get_by_label("Pause")).to_be_visible()
        expect(page.locator(".counter")).not_to_have_text("0 / 6")
        page.emulate_media(reduced_motion="reduce")
        assert_fits_a_phone(page)
        for done in range(3):
            vote(done)
        expect(page.locator("main")).to_contain_text("You judged 3 pairs")
        page.goto(f"{address}?judge=J1")
        vote(2)
        expect(page.locator("main")).to_contain_text("You judged 3 pairs")

    cast = [vote for own in Votes(votes).by_pair for vote in own.values()]
    assert [(vote.describes, vote.aligned) for vote in cast] == [(0, None)] * 6
    assert {vote.left for vote in cast} == {0, 1}
    assert "6 of 6 votes, from 2 judges" in command("judge", "--report", "--votes", votes)[1]


def test_a_crowd_task_links_to_its_route(page, data, tmp_path, command):
    files, tasks = [data / "alpha.json", data / "beta.json"], tmp_path / "=my tasks.csv"
    study = ["--gold", data / "data/dev.json", "--graph", data, "--votes", tmp_path / "votes.jsonl"]
    assert command("judge", *files, *study, "--export", tasks)[0] == 0
    rows = csv.DictReader(tasks.read_text().splitlines())
    link = next(row["route"] for row in rows if row["reference"] == TEXTS[0])
    page.goto(f"{tmp_path.as_uri()}/{link}")
    expect(page.locator(".counter")).to_have_text("6 / 6")
    assert painted(page, PLACE)["font"].startswith("bold")


def test_the_demos_report_keeps_text_as_text(page, data, tmp_path):
    report = tmp_path / "report.html"
    write_report(
        report,
        read_city(data),
        title=SCRIPT,
        intro=f"{SCRIPT}\n\n{FORMULA}",
        table=(["agent", SCRIPT], [[FILE_NAME, FORMULA]]),
        routes=ROUTES,
        walks={FILE_NAME: WALKS},
        directions=[(ROUTES[0], {FILE_NAME: SCRIPT})],
        panoramas=data / "panoramas",
        translations=[(SCRIPT, FORMULA)],
    )
    page.goto(report.as_uri())
    expect(page).to_have_title(SCRIPT)
    expect(page.locator("h1, .lede")).to_have_text([SCRIPT, SCRIPT, FORMULA])
    expect(page.locator("td")).to_have_text([FILE_NAME, FORMULA, SCRIPT, FORMULA])
    expect(page.locator(".versions :is(h3, p)")).to_have_text([FILE_NAME, SCRIPT])
    assert painted(page, PLACE)
    page.get_by_label("2", exact=True).click()
    expect(page.locator(".side .prose")).to_have_text(SCRIPT)
    expect(page.locator(".agents li").last).to_have_text(f"{FILE_NAME}Wrong start")
    expect(page.locator(".film img").first).to_have_js_property("naturalWidth", 480)
    assert_fits_a_phone(page)
