"""How soon the viewer opens, how smoothly its map pans, and how soon the playground answers.

    python benchmarks/viewer.py PATH DATA [--landmarks FILE]

PATH is a file of walks on DATA's dev routes, or a model that has yet to follow them. Everything
is timed in headless Chromium, which paints without a graphics card.
"""

import argparse
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright
from timing import WAYSAY

from waysay.cli.output import print_table
from waysay.data.cities import read_city
from waysay.data.routes import find_split, read_routes

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
CAPTIONS = ["Two dogs play in the snow.", "A man in a red shirt rides a bike down a busy street."]
PAN = """async () => {
  const [canvas, gaps] = [document.querySelector("canvas"), []];
  let before = await new Promise(requestAnimationFrame);
  for (let frame = 0; frame < 120; frame++) {
    const key = ["ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"][Math.floor(frame / 30)];
    canvas.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey: true }));
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - before);
    before = now;
  }
  return gaps;
}"""
KILOMETRES = """() => {
  const [canvas, ruler] = document.querySelectorAll("canvas, .ruler");
  const [length, unit] = ruler.textContent.split(" ");
  return ((canvas.clientWidth / ruler.offsetWidth) * length) / (unit === "m" ? 1000 : 1);
}"""
ASK = """async ([path, question]) => {
  const { ask } = await import("waysay/dom.js");
  const began = performance.now();
  await ask(path, question);
  return performance.now() - began;
}"""


@contextmanager
def viewing(*arguments):
    command = [*WAYSAY, "view", *map(str, arguments), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not (address := server.stdout.readline().strip()):
                raise SystemExit("waysay view failed")
            yield address
        finally:
            server.terminate()


def episodes(page, arguments, repeats):
    starting, loading = [], []
    for _ in range(repeats):
        page.goto("about:blank")
        began = time.perf_counter()
        with viewing(*arguments) as address:
            starting.append(1000 * (time.perf_counter() - began))
            page.goto(address)
            # The scale is written when the map is painted.
            page.wait_for_function("() => document.querySelector('.ruler')?.textContent")
            loading.append(1000 * (time.perf_counter() - began) - starting[-1])
    yield "the command, until it prints its address", starting
    yield "from there, until the map is painted", loading
    yield f"both, for {page.inner_text('.count').split()[0]} episodes", np.add(starting, loading)
    for _ in range(5):
        yield f"a frame of panning, {page.evaluate(KILOMETRES):.1f} km across", page.evaluate(PAN)
        page.get_by_label("Zoom out").click(click_count=2)
        page.evaluate("() => new Promise(requestAnimationFrame)")


def playground(page, arguments, graph, routes):
    paths = [graph.nodes_of(route.panoids, route.where).tolist() for route in routes]
    given = [
        {"start": path[0], "heading": route.heading, "text": route.text}
        for route, path in zip(routes, paths, strict=True)
    ]
    questions = {
        "follow": [["/follow", each] for each in given],
        "follow and plan": [["/follow", each | {"plan": True}] for each in given],
        "write": [["/write", {"start": path[0], "goal": path[-1]}] for path in paths],
        "translate": [["/translate", {"text": text}] for text in CAPTIONS * 5],
    }
    with viewing(*arguments) as address:
        page.goto(address)
        yield "the first answer, while the models load", [page.evaluate(ASK, questions["write"][0])]
        for name, own in questions.items():
            yield f"an answer: {name}", [page.evaluate(ASK, question) for question in own]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument("data", type=Path)
    parser.add_argument("--landmarks")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--questions", type=int, default=20)
    options = parser.parse_args()

    places = ["--landmarks", options.landmarks] if options.landmarks else []
    graph = read_city(options.data).graph
    routes = read_routes(find_split(options.data, "dev"))[: options.questions]
    rows = [[f"milliseconds, on {len(graph):,} nodes", "n", "median", "95th percentile"]]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        for name, times in (
            *episodes(page, [options.path, "--data", options.data, *places], options.repeats),
            *playground(page, [options.data, *places], graph, routes),
        ):
            rows.append(
                [name, str(len(times)), *map("{:.0f}".format, np.percentile(times, [50, 95]))]
            )
    print_table(rows)


if __name__ == "__main__":
    main()
