"""Time training, following, stepping and scoring on Touchdown, each beside a stated baseline.

    python benchmarks/navigation.py TOUCHDOWN_FOLDER [PART...]

The routes are real. The features are generated noise, 2.75 GB of it in a temporary folder.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import torch
from timing import command_cost, command_seconds, matmul_gigaflops, seconds

import waysay
from waysay.cli.memory import reuse_freed_memory
from waysay.data.cities import read_city
from waysay.data.routes import read_routes, walk_line
from waysay.features import HEIGHT, WIDTH, Panoramas, StoreHeader, write_store
from waysay.files import write_lines
from waysay.jobs.follow.agent import Outing
from waysay.jobs.follow.navigator import navigate
from waysay.jobs.follow.task import FollowTask, collate
from waysay.metrics.paths import PathScorer
from waysay.models import NAVIGATORS
from waysay.models.navigators.inputs import Step
from waysay.recipes import load_recipe
from waysay.sights import PanoramaSight
from waysay.streets.moves import Action
from waysay.streets.teacher import teach
from waysay.tensors import map_tensors, predicting
from waysay.training.loop import Trainer

BERT_SAMPLE = 64


class OneStepAtATime(FollowTask):
    """The baseline for training: the same model and loss, with a Python loop over the steps."""

    def loss(self, model, rows):
        texts, lessons = [self._train_texts[r] for r in rows], [self._lessons[r] for r in rows]
        batch, actions = collate(self._sight, texts, lessons)
        (memory, state), loss = model.start(batch.texts), 0
        for number, index in enumerate(batch.view_index.T):
            seen = model.see({name: views[index] for name, views in batch.views.items()})
            # Autograd cannot go back through a cache that later steps write into.
            state = map_tensors(torch.clone, state)
            logits, state = model.step(memory, state, Step(number, seen, batch.previous[:, number]))
            loss += torch.nn.functional.cross_entropy(logits, actions[:, number], reduction="sum")
        return loss


def follow_plainly(model, sight, outing, texts):
    """The baseline for following: 64 routes in file order, every view encoded at every step."""
    memory, state = model.start(texts)
    states, actions = outing.starts[: len(texts)], np.full(len(texts), Action.STOP)
    for number in range(55):
        views = sight.observe(outing.moves.node[states], outing.moves.heading[states])
        inputs = Step(number, model.see(map_tensors(torch.clone, views)), torch.tensor(actions))
        logits, state = model.step(memory, state, inputs)
        actions = logits.argmax(dim=1).numpy()
        states = outing.moves.step(states, actions)


def time_agent(name, data, city, store):
    recipe = load_recipe(name)
    train, dev = (read_routes(data / f"data/{split}.json") for split in ("train", "dev"))
    rates = []
    for kind, steps in ((FollowTask, 4), (OneStepAtATime, 1)):
        torch.manual_seed(recipe.train.seed)
        task = kind(recipe, data, None, store, None)
        model, trainer = task.model, Trainer(task, recipe.train)
        if name == "vln-transformer":
            # BERT is timed on a sample; what follows needs only vectors of the right shape.
            if kind is FollowTask:
                texts = [route.text for route in dev[:BERT_SAMPLE]]
                taken = seconds(lambda: model.reader.prepare(texts), 1)  # noqa: B023
                print(f"BERT, once for each instruction: {BERT_SAMPLE / taken:.1f}/s")
            model.reader._means = lambda texts: [torch.randn(t[-1, 1] + 1, 768) for t in texts]
        task.prepare()
        batches = task.batches(np.random.default_rng(0))[:steps]
        taken = seconds(lambda: [trainer.step(rows, 0, 0) for rows in batches], 2)  # noqa: B023
        rates.append(sum(map(len, batches)) / taken)
    actions = np.mean([len(lesson.actions) for lesson in teach(city.moves, train)])
    report(f"{name}, training ({actions:.0f} actions an episode)", *rates)

    # An agent that never stops gives the 55-step episodes that the released code was timed on.
    (model.head_bias if name == "vln-transformer" else model.head.bias).data[Action.STOP] = -1e4
    sight, outing = PanoramaSight(city.graph, Panoramas(store)), Outing(city, dev)
    texts = model.reader.prepare([route.text for route in dev])
    ours = len(dev) / seconds(lambda: navigate(model, sight, outing, texts, np.arange(len(dev))), 2)
    with predicting(model):
        plain = 64 / seconds(lambda: follow_plainly(model, sight, outing, texts[:64]), 2)
    report(f"{name}, following", ours, plain)


def plain_warping_cost(streets, walk, route):
    """The baseline for scoring: one search for each cell of DTW, and no other metric."""
    cost = np.full((len(walk) + 1, len(route) + 1), np.inf)
    cost[0, 0] = 0
    for i, j in np.ndindex(len(walk), len(route)):
        hops = nx.shortest_path_length(streets, walk[i], route[j])
        cost[i + 1, j + 1] = hops + min(cost[i, j], cost[i, j + 1], cost[i + 1, j])
    return cost[-1, -1]


def time_scoring(data, city, scratch):
    graph, gold = city.graph, data / "data/dev.json"
    routes = read_routes(gold)
    walks = waysay.load("forward-only").follow(routes, city)
    walked, paths = [graph.nodes_of(walk.panoids, "") for walk in walks], graph.paths_of(routes)
    streets = nx.Graph(zip(graph.link_source.tolist(), graph.link_target.tolist(), strict=True))
    sample = [(walk.tolist(), path.tolist()) for walk, path in zip(walked, paths, strict=True)][
        ::40
    ]
    costs = []
    plain = seconds(lambda: costs.extend(plain_warping_cost(streets, *p) for p in sample), 1)
    assert costs == PathScorer(graph).compare(walked, paths)["DTW"][::40].tolist()
    ours = seconds(lambda: PathScorer(graph).measure(walks, routes))
    report("scoring", len(walks) / ours, len(sample) / plain)

    write_lines(scratch / "walks.jsonl", map(walk_line, walks))
    whole = command_seconds(
        "score", "walks", scratch / "walks.jsonl", "--gold", gold, "--graph", data
    )
    print(f"waysay score walks, {len(walks)} walks: {whole:.2f} s")
    print(f"waysay --help: {command_seconds('--help'):.2f} s")

    chance, moves = np.random.default_rng(0), city.moves
    states, actions = chance.integers(len(moves.node), size=4096), chance.integers(4, size=4096)
    taken = seconds(lambda: [moves.step(states, actions) for _ in range(1000)])
    print(f"stepping, 4,096 states at a time: {4096e3 / taken / 1e6:.0f} million/s")


def report(what, ours, baseline):
    print(f"{what}: {ours:.1f}/s, baseline {baseline:.1f}/s, {ours / baseline:.1f}x", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["scoring", *NAVIGATORS, "memory"])
    given = parser.parse_args()
    reuse_freed_memory()
    logging.disable(logging.WARNING)
    print(f"{torch.get_num_threads()} threads multiply {matmul_gigaflops():.0f} GFLOP/s in float32")
    city = read_city(given.data)
    with tempfile.TemporaryDirectory() as folder:
        scratch, store = Path(folder), Path(folder) / "features"
        if "scoring" in given.parts:
            time_scoring(given.data, city, scratch)
        if given.parts != ["scoring"]:
            noise = np.random.default_rng(0).random((HEIGHT, WIDTH)).astype(np.float16)
            header = StoreHeader(encoder="noise", yaw_convention="centre")
            write_store(store, header, city.graph.panoids, [{"maps": noise}] * len(city.graph))
        for name in filter(given.parts.__contains__, NAVIGATORS):
            time_agent(name, given.data, city, store)
        if "memory" in given.parts:
            run = ("--data", given.data, "--features", store, "--out", scratch / "run")
            peak = command_cost("train", "ga", *run, "--set", "train.epochs=1")[1]
            print(f"waysay train ga, features for {len(city.graph)} panoramas: {peak:.2f} GB")


if __name__ == "__main__":
    main()
