"""The whole navigation pipeline on a generated town: make it, train, follow and score."""

from pathlib import Path

import numpy as np

from waysay import api
from waysay.data.routes import walk_line
from waysay.errors import WaysayError
from waysay.features import Store, write_store
from waysay.files import write_lines
from waysay.metrics.measure import Score
from waysay.scoring import score_walks
from waysay.town import make_town

BASELINE, SHUFFLED, SEEING = "forward-only", "shuffled-panoramas", "true-panoramas"


def run_demo(out: Path, control: bool = False) -> dict[str, dict[str, Score]]:
    """Each agent's scores on the town's test routes. Work that `out` already holds is reused.

    `control` adds the same agent trained and run with the panoramas shuffled among the nodes.
    """
    town = out / "town"
    if not (town / "panoramas").is_dir():
        if out.is_file() or any(out.glob("[!.]*")):
            raise WaysayError(f"{out} holds something other than a demo. Choose another folder.")
        make_town(town)

    stores = {SEEING: town / "features"}
    if control:
        stores = {SHUFFLED: out / "shuffled-features"} | stores
        if not stores[SHUFFLED].exists():
            shuffle_panoramas(stores[SEEING], stores[SHUFFLED])

    routes = town / "data" / "test.json"
    walks = {BASELINE: api.load(BASELINE).follow(routes, town)}
    for name, store in stores.items():
        run = out / "runs" / name
        api.train("town", town, run, features=store, resume=True)
        walks[name] = api.load(run).follow(routes, town, features=store)

    files = [out / "walks" / f"{name}.jsonl" for name in walks]
    for file, walked in zip(files, walks.values(), strict=True):
        write_lines(file, map(walk_line, walked))
    return dict(zip(walks, score_walks(files, routes, town), strict=True))


def shuffle_panoramas(folder: Path, out: Path) -> None:
    """Copy a store's maps, each to a random node, so that looking tells an agent nothing."""
    store = Store(folder)
    maps = store.array("maps")
    header = store.header.model_copy(update={"encoder": f"{store.header.encoder}, shuffled"})
    order = np.random.default_rng(0).permutation(len(maps))
    write_store(out, header, list(store.rows), ({"maps": maps[row]} for row in order))
