"""The laws that every navigator keeps, on every sight."""

import json
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models
from toys import grid, small, write_random_store

import waysay
from waysay import Route, WaysayError
from waysay.checkpoint import split_weights
from waysay.data.cities import read_city
from waysay.data.routes import read_routes
from waysay.features import Panoramas
from waysay.jobs.follow.task import collate
from waysay.metrics.paths import PathScorer
from waysay.models import NAVIGATORS
from waysay.models.navigators.bert_loading import pretrained_bert
from waysay.models.navigators.bert_reader import BertReader
from waysay.models.navigators.inputs import Step
from waysay.recipes import as_overrides, load_recipe
from waysay.sights import richest_sight
from waysay.streets.teacher import teach
from waysay.training.run import Run

RECIPES = [*NAVIGATORS, "vln-transformer-finetuned", "vln-transformer-no-split"]
SIGHTS = {
    "junctions": {},
    "map": {"landmarks": "pois.txt"},
    "panoramas": {"features": "features"},
}
CASES = [(name, sight) for name in NAVIGATORS for sight in SIGHTS]
CASES += [(name, "map") for name in RECIPES if name not in NAVIGATORS]
CLOSE = {"atol": 1e-4, "rtol": 1e-4}


class Setup:
    def __init__(self, recipe, sight, streets, bert):
        self.paths = {key: streets / name for key, name in SIGHTS[sight].items()}
        self.city = read_city(streets, self.paths.get("landmarks"))
        features = self.paths.get("features")
        self.sight = richest_sight(self.city, features and Panoramas(features))
        self.routes = read_routes(streets / "data/train.json")[:4]
        self.routes[1] = replace(self.routes[1], text="Go on. " * 9 + "Stop")
        # Longer than the 55 positions that the models have.
        self.routes[2] = replace(self.routes[2], panoids=("3_1", "3_2") * 16)
        resolved = load_recipe(recipe, as_overrides(small(recipe, bert)))
        architecture = NAVIGATORS[resolved.architecture]
        torch.manual_seed(0)
        texts = [route.text for route in self.routes]
        settings = architecture.Settings(**resolved.model)
        self.model = architecture.untrained(settings, texts, sight, None).eval()
        # Some weights start at zero, and would hide a fault in all that feeds them.
        for parameter in self.model.parameters():
            parameter.data += 0.1 * torch.randn_like(parameter)

    def batch(self, routes):
        texts = self.model.reader.prepare([route.text for route in routes])
        return collate(self.sight, texts, teach(self.city.moves, routes))[0]


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def setup(request, streets, bert):
    return Setup(*request.param, streets, bert)


@torch.no_grad()
def test_stepping_equals_the_parallel_pass(setup):
    model, batch = setup.model, setup.batch(setup.routes)
    parallel, seen = model(batch), model.see(batch.views)
    memory, state = model.start(batch.texts)
    for number in range(parallel.shape[1]):
        inputs = Step(number, seen[batch.view_index[:, number]], batch.previous[:, number])
        logits, state = model.step(memory, state, inputs)
        live = number < batch.lengths
        torch.testing.assert_close(logits[live], parallel[live, number], **CLOSE)


@torch.no_grad()
def test_batch_mates_change_nothing(setup):
    together = setup.model(setup.batch(setup.routes))
    for row, route in enumerate(setup.routes):
        (alone,) = setup.model(setup.batch([route]))
        torch.testing.assert_close(together[row, : len(alone)], alone, **CLOSE)


@torch.no_grad()
def test_the_future_changes_no_earlier_action(setup):
    batch = setup.batch(setup.routes[2:3])
    noise = {name: 1 + torch.zeros_like(views[:1]) for name, views in batch.views.items()}
    views = {name: torch.cat([batch.views[name], noise[name]]) for name in noise}
    index, previous = batch.view_index.clone(), batch.previous.clone()
    index[:, 5:], previous[:, 5:] = len(next(iter(batch.views.values()))), 2
    (before,), (after,) = (
        setup.model(each)
        for each in (batch, batch._replace(views=views, view_index=index, previous=previous))
    )
    torch.testing.assert_close(after[:5], before[:5], **CLOSE)
    assert not torch.allclose(after[5], before[5], **CLOSE)


def test_every_weight_is_trained(setup):
    setup.model(setup.batch(setup.routes)).square().sum().backward()
    trained = {name: p for name, p in setup.model.named_parameters() if p.requires_grad}
    assert [name for name, p in trained.items() if p.grad is None or not p.grad.any()] == []


LOST_TEXT = {
    "no full stop": "head north",
    "one sentence": "head north.",
    "after the last stop": "head north. turn left",
    "an abbreviation": "turn left at St. turn right",
    "31 sentences": "turn left. " * 30 + "head north.",
    "600 pieces": "turn left " * 75,
}


@pytest.mark.parametrize("recipe", RECIPES)
@torch.no_grad()
def test_every_word_reaches_the_model(recipe, streets, bert):
    setup = Setup(recipe, "junctions", streets, bert)
    for case, text in LOST_TEXT.items():
        for last in (False, True):
            words = text.split()
            words[-last] = "street" + "." * words[-last].endswith(".")
            before, after = setup.model.reader.prepare([text, " ".join(words)])
            assert not torch.equal(before, after), case
        logits = setup.model(setup.batch([replace(setup.routes[0], text=text)]))
        assert logits.isfinite().all()


@pytest.mark.parametrize(("name", "count"), [("rconcat", 1_790_724), ("ga", 1_555_364)])
def test_sizes_are_those_of_the_released_code(name, count):
    tokenizer = Tokenizer(models.WordLevel({str(number): number for number in range(1904)}, "0"))
    model = NAVIGATORS[name](NAVIGATORS[name].Settings(), tokenizer, "panoramas")
    assert sum(parameter.numel() for parameter in model.parameters()) == count


@pytest.mark.parametrize(("recipe", "sight"), CASES)
def test_a_copied_checkpoint_walks_as_training_did(recipe, sight, streets, bert, tmp_path):
    paths = {key: streets / name for key, name in SIGHTS[sight].items()}
    own_bert = shutil.copytree(bert, tmp_path / "bert")
    overrides = small(recipe, own_bert, epochs=2, learning_rate=0.02)
    progress = waysay.train(recipe, streets, tmp_path / "run", overrides=overrides, **paths)
    shutil.move(tmp_path / "run/last", tmp_path / "copy")
    shutil.rmtree(own_bert)
    agent = waysay.load(tmp_path / "copy", "cpu")

    routes = read_routes(streets / "data/dev.json")
    walks = agent.follow(routes, streets, **paths)
    assert {walk.sight for walk in walks} == {sight}
    assert walks == [agent.follow([route], streets, **paths)[0] for route in routes]
    scores = PathScorer(grid()).measure(walks, routes)
    dev = progress.history[-1]["dev"]
    assert {m.name: m.value for m in scores if m.name in dev} == pytest.approx(dev)
    trained = Run(tmp_path / "run").saved_tensors()
    for name, tensor in split_weights(agent.model)[0].items():
        assert torch.equal(tensor, trained[name])


@pytest.fixture(scope="module")
def runs(streets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for sight, names in SIGHTS.items():
        paths = {key: streets / name for key, name in names.items()}
        waysay.train("ga", streets, folder / sight, overrides=small("ga", max_steps=1), **paths)
    return folder


def test_a_model_needs_the_sight_it_was_trained_on(runs, streets, tmp_path):
    routes, panoids = [Route(1, ("3_3",), "Go.")], grid().panoids
    with pytest.raises(WaysayError, match="--landmarks"):
        waysay.load(runs / "map").follow(routes, streets)
    agent = waysay.load(runs / "panoramas")
    with pytest.raises(WaysayError, match="--features"):
        agent.follow(routes, streets)
    other = write_random_store(tmp_path / "other", panoids, encoder="another")
    with pytest.raises(WaysayError, match="'another', and this model was trained on 'noise'"):
        agent.follow(routes, streets, features=other)
    partial = write_random_store(tmp_path / "partial", [p for p in panoids if p != "9_9"])
    with pytest.raises(WaysayError, match=r"no features for 1 of the panoramas .*: 9_9"):
        agent.follow(routes, streets, features=partial)


def test_follow_reads_only_the_start_of_a_route(runs, streets):
    agent, routes = waysay.load(runs / "junctions"), read_routes(streets / "data/dev.json")
    starts = [replace(route, panoids=(route.panoids[0], "elsewhere")) for route in routes]
    assert agent.follow(starts[::-1], streets)[::-1] == agent.follow(routes, streets)


def test_baselines_and_the_action_limit(streets):
    routes = [Route(1, ("3_2",), heading=180), Route(2, ("0_3",), heading=90)]
    blocked, free = waysay.load("forward-only").follow(routes, streets, max_actions=4)
    assert (blocked.panoids, blocked.actions) == (("3_2", "3_1", "3_0"), "FFFF")
    assert free.panoids == ("0_3", "1_3", "2_3", "3_3", "4_3")
    walks = waysay.load("random").follow(routes, streets)
    assert (len(walks[0].actions), set(walks[0].actions)) == (55, set("FLR"))
    assert walks[1:] == waysay.load("random").follow(routes[1:], streets)


def test_a_typed_instruction_from_an_id_that_looks_like_an_option(tmp_path, command):
    (tmp_path / "nodes.txt").write_text("-a,0,0,0\n--b,0,0.0001,0\nc,0,0.0002,0\n")
    (tmp_path / "links.txt").write_text("-a,0,--b\n--b,180,-a\n--b,0,c\nc,180,--b\n")
    status, out, _ = command(
        "follow", "forward-only", "--graph", tmp_path, "--from", "-a", "--text", "Go."
    )
    assert (status, json.loads(out)["panoids"]) == (0, ["-a", "--b"])


def test_real_feature_files_load_and_train(real_data, tmp_path):
    data = real_data / "streetlearn_features"
    overrides = {"train.epochs": 8, "train.evaluate_every": 4}
    progress = waysay.train(
        "rconcat", data, tmp_path, features=data / "features", overrides=overrides
    )
    first, second = progress.history
    assert second["loss"] < first["loss"]


@pytest.mark.pretrained
@torch.no_grad()
def test_sentence_vectors_are_means_of_the_real_berts_outputs():
    from transformers import AutoModel, AutoTokenizer

    architecture, text = NAVIGATORS["vln-transformer"], "Turn left. Stop at the Café"
    settings = architecture.Settings()
    model = architecture.untrained(settings, [text], "panoramas", None)
    ours, _ = model.reader.prepare([text, "A longer batch mate, with words to spare. " * 2])
    pieces = AutoTokenizer.from_pretrained(settings.bert)(text, return_tensors="pt")
    (plain,) = AutoModel.from_pretrained(settings.bert)(**pieces).last_hidden_state
    torch.testing.assert_close(
        ours, torch.stack([plain[1:4].mean(0), plain[4:-1].mean(0)]), **CLOSE
    )
    assert sum(weight.numel() for weight in model.blocks.parameters()) == 6_318_080


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("tokenizer.json", None, "has no vocabulary"),
        ("tokenizer.json", "{}", "could not be loaded"),
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1", "could not be loaded"),
        ("config.json", {"num_hidden_layers": 2}, r"lacks weights .*: encoder\.layer\.1\."),
        ("config.json", {"intermediate_size": 32}, r"lacks weights .*: encoder\.layer\.0\."),
        ("config.json", {"position_embedding_type": "relative_key"}, "relative positions"),
        ("added_tokens.json", '{"broadway": 79}', "80 word pieces, and embeddings for 79"),
    ],
)
def test_a_bert_that_is_not_whole_is_refused(bert, tmp_path, file, change, message):
    path = shutil.copytree(bert, tmp_path / "bert") / file
    if change is None:
        path.unlink()
    elif isinstance(change, dict):
        path.write_text(json.dumps(json.loads(path.read_text()) | change))
    else:
        path.write_text(change)
    with pytest.raises(WaysayError, match=message):
        pretrained_bert(str(path.parent))


def test_a_berts_configuration_does_not_choose_the_code_that_runs(bert):
    config, tokenizer, weights = pretrained_bert(str(bert))
    vectors = []
    for extra in {}, {"attn_implementation": "another", "return_dict": False}:
        reader = BertReader(config | extra, tokenizer, frozen=True, split=True)
        reader.bert.load_state_dict(weights)
        vectors += reader.prepare(["Turn left."])
    torch.testing.assert_close(*vectors)


def test_loading_bert_leaves_the_logging_of_transformers_as_it_was(bert):
    from transformers import logging

    logging.set_verbosity_warning()
    logging.enable_progress_bar()
    pretrained_bert(str(bert))
    assert (logging.get_verbosity(), logging.is_progress_bar_enabled()) == (logging.WARNING, True)


def test_a_downloaded_bert_loads_at_once_when_the_hub_is_down(bert, tmp_path, monkeypatch):
    from huggingface_hub import constants

    class Down(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(503)

        do_HEAD = do_GET

    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("It waits to ask the hub again."))
    cached, commit = tmp_path / "models--toy--bert", "0" * 40
    shutil.copytree(bert, cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(commit)
    with HTTPServer(("127.0.0.1", 0), Down) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        files = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        torch.testing.assert_close(pretrained_bert("toy/bert")[2], pretrained_bert(str(bert))[2])
        with pytest.raises(WaysayError, match=r"model\.bert=FOLDER"):
            pretrained_bert("toy/another")
        hub.shutdown()


def test_one_feature_file_of_the_wrong_shape_is_refused_before_training(streets, tmp_path):
    for panoid in grid().panoids:
        np.save(
            tmp_path / f"{panoid}.npy", np.zeros((3, 3) if panoid == "9_9" else (100, 464), "f2")
        )
    with pytest.raises(WaysayError, match=r"9_9.npy has shape \(3, 3\)"):
        waysay.train("ga", streets, tmp_path / "run", features=tmp_path)
    assert not (tmp_path / "run").exists()


def test_a_heading_or_a_device_that_makes_no_sense_is_refused(runs, streets):
    with pytest.raises(WaysayError, match="heading nan"):
        waysay.load("random").follow([Route(1, ("3_3",), heading=np.nan)], streets)
    with pytest.raises(WaysayError, match="Give auto, cpu"):
        waysay.load(runs / "map", "gpu")
