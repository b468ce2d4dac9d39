"""Small generated data, and models small enough to train in a moment."""

import json
import random
import string
from dataclasses import replace

import numpy as np

from waysay.data.cities import write_city
from waysay.data.places import write_places
from waysay.data.routes import write_routes
from waysay.features import StoreHeader, write_store
from waysay.records import Place
from waysay.streets.city import City
from waysay.streets.graph import Graph
from waysay.streets.sampling import sample_routes

DEGREES_PER_METRE = 1 / 111_195


def graph_of(points, edges, one_way=()):
    """A graph from {name: (metres east, metres north)} and pairs of names."""
    names = list(points)
    xy = np.array([points[name] for name in names], dtype=float)
    links = [*edges, *((b, a) for a, b in edges), *one_way]
    source, target = np.array([[names.index(a), names.index(b)] for a, b in links]).T
    east, north = (xy[target] - xy[source]).T
    return Graph.from_links(
        names,
        yaw=np.zeros(len(names)),
        latitude=xy[:, 1] * DEGREES_PER_METRE,
        longitude=xy[:, 0] * DEGREES_PER_METRE,
        source=source,
        heading=np.degrees(np.arctan2(east, north)).round(),
        target=target,
    )


def grid(blocks=3, side=3):
    """Square blocks with a node every 10 m, named "x_y", and a dead end "spur" south of "3_0"."""
    size = blocks * side + 1
    cells = [(x, y) for x in range(size) for y in range(size) if not (x % side and y % side)]
    points = {f"{x}_{y}": (10 * x, 10 * y) for x, y in cells} | {"spur": (30, -10)}
    edges = [
        (f"{x}_{y}", f"{x + east}_{y + north}")
        for x, y in cells
        for east, north in ((1, 0), (0, 1))
        if (x + east, y + north) in cells
    ]
    return graph_of(points, [*edges, ("3_0", "spur")])


def place(east, north, **tags):
    return Place(f"{east}:{north}", north * DEGREES_PER_METRE, east * DEGREES_PER_METRE, tags)


PLACES = [
    place(35, 35, amenity="cafe", name="Blue Cup"),
    place(55, 25, shop="bakery", name="Crumbs"),
    place(30, 30, highway="traffic_signals"),
]


def write_streets(folder):
    """A data folder on the grid, with places in `pois.txt` and random features in `features/`."""
    city = City(grid())
    write_city(folder, city)
    write_places(folder / "pois.txt", PLACES)
    routes = list(sample_routes(city, 17, nodes=(3, 9)))
    write_routes(folder / "data/train.json", routes[:11])
    write_routes(folder / "data/dev.json", routes[11:])
    write_random_store(folder / "features", city.graph.panoids)
    return folder


def write_random_store(folder, panoids, encoder="noise"):
    chance = np.random.default_rng(0)
    shapes = {"maps": (100, 464), "pooled": (8, 512)}
    rows = (
        {name: chance.standard_normal(shape, dtype=np.float32) for name, shape in shapes.items()}
        for _ in panoids
    )
    write_store(folder, StoreHeader(encoder=encoder, yaw_convention="centre"), panoids, rows)
    return folder


def write_bert(folder):
    """A BERT with random weights, one layer, and a piece for each character."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    characters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", *characters]
    pieces += [f"##{character}" for character in characters]
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)).save_pretrained(
        folder
    )
    BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}).save_pretrained(folder)
    return folder


COLOURS = {"red": "roter", "blue": "blauer", "green": "grüner", "white": "weißer"}
ANIMALS = {"dog": "Hund", "bird": "Vogel", "frog": "Frosch", "bear": "Bär", "wolf": "Wolf"}
DEEDS = {"runs": "rennt", "sleeps": "schläft", "eats": "frisst", "sits outside": "sitzt draußen"}


def write_captions(folder, train=300, dev=40, hide_colour=False):
    """Plain parallel files, with `.npy` features that show each caption's colour."""
    chance = random.Random(0)
    (folder / "features").mkdir(parents=True)
    for split, count in (("train", train), ("val", dev)):
        picks = [[chance.choice(list(w)) for w in (COLOURS, ANIMALS, DEEDS)] for _ in range(count)]
        english = [f"A {'' if hide_colour else c + ' '}{a} {d}." for c, a, d in picks]
        german = [f"Ein {COLOURS[c]} {ANIMALS[a]} {DEEDS[d]}." for c, a, d in picks]
        for lang, lines in (("en", english), ("de", german)):
            (folder / f"{split}.{lang}").write_text("\n".join(lines) + "\n", encoding="utf-8")
        features = np.eye(8, dtype=np.float16)[[list(COLOURS).index(c) for c, _, _ in picks]]
        np.save(folder / f"features/{split}-toy.npy", features)
    return folder


_SMALL = {
    "rconcat": {"hidden_size": 16, "min_word_count": 1},
    "ga": {"hidden_size": 16, "min_word_count": 1},
    "vln-transformer": {"width": 16, "layers": 2, "heads": 2, "feed_forward": 16},
    "follower": {"width": 16, "heads": 2, "min_word_count": 1},
    "speaker": {
        "hidden_size": 32,
        "word_size": 16,
        "min_word_count": 1,
        "longest": 60,
        "dropout": 0,
    },
    "writer": {"size": 16},
    "transformer": {"width": 32, "heads": 2, "feed_forward": 32, "pieces": 150}
    | {"encoder_layers": 1, "decoder_layers": 2},
    "aligned-rnn": {"size": 16, "length": 12},
    "language-models": {"size": 16},
}


def small(recipe, bert=None, **train):
    """Overrides that shrink a built-in recipe, with further `[train]` settings."""
    from waysay.recipes import load_recipe

    architecture = load_recipe(recipe).architecture
    model = _SMALL[architecture] | ({"bert": bert} if architecture == "vln-transformer" else {})
    train = {"batch_size": 4, "batch_tokens": None, "warmup_steps": 0, "evaluate_every": 1} | train
    train = {"device": "cpu", "precision": "float32"} | train
    return {f"model.{key}": value for key, value in model.items()} | {
        f"train.{key}": value for key, value in train.items()
    }


def tiny_scale(bert=None):
    from waysay.reproduce import scales

    changes = {
        (name, "style"): small(name, epochs=1)
        for name in ("speaker", "text-attn", "mtst", "writer")
    }
    for name in ("rconcat", "ga", "town", "vln-transformer"):
        for stage in ("alone", "pretrain", "finetune"):
            changes[name, stage] = small(name, bert, epochs=1, batch_size=64)
    return replace(scales.LAPTOP, outside_routes=9, seeds=2, changes=changes)


def use_tiny_laptop_scale():
    from waysay.reproduce import scales

    scales.SCALES["laptop"] = replace(tiny_scale(), seeds=1)


def write_json_lines(path, objects):
    path.write_text("".join(json.dumps(each) + "\n" for each in objects), encoding="utf-8")
    return path
