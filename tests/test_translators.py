"""The laws that every translator keeps."""

import numpy as np
import pytest
import torch
from toys import small

from waysay.jobs.translate.decoding import Encoded
from waysay.models import TRANSLATORS
from waysay.models.layers import dropout
from waysay.models.readout import Readout
from waysay.models.translators.inputs import Sizes
from waysay.recipes import as_overrides, load_recipe
from waysay.tensors import select_rows

CASES = [("translator", None), ("translator", 8), ("rnn-baseline", None), ("rnn-baseline", 8)]
CASES += [("rnn-a", None), ("rnn-b", None), ("rnn-c", None), ("rnn-d", 8)]
SOURCES = [[4, 5, 6], [7, 8, 9, 10, 11, 12, 13, 14], [5]]
TARGETS = [[4, 5, 6, 7, 8, 9], [10, 11], [12]]
CLOSE = {"atol": 1e-4, "rtol": 1e-4}


def test_every_architecture_is_covered():
    assert {load_recipe(recipe).architecture for recipe, _ in CASES} == set(TRANSLATORS)


@pytest.fixture(params=CASES, ids=str)
def model(request):
    name, picture = request.param
    recipe = load_recipe(name, as_overrides(small(name)))
    architecture = TRANSLATORS[recipe.architecture]
    torch.manual_seed(0)
    return architecture(architecture.Settings(**recipe.model), Sizes(20, 15, picture)).eval()


def pairs(model, rows):
    vectors = np.random.default_rng(0).standard_normal((3, 8), dtype=np.float32)
    pictures = (vectors, np.array([True, model.needs_picture, True]))
    return Encoded(SOURCES, pictures if model.sizes.picture else None).paired(
        TARGETS, np.array(rows)
    )


@torch.no_grad()
def test_stepping_with_two_beams_equals_the_parallel_pass(model):
    batch, _ = pairs(model, [0, 1, 2])
    memory, state = model.start(batch.sources)
    logits, state = model.step(memory, state, batch.previous[:, :1])
    # The second example has lost its first beam.
    previous = batch.previous.clamp(min=1)[:, None].repeat(1, 2, 1)
    previous[1, 0] = 0
    steps, state = [logits], select_rows(state, torch.tensor([0, 0, 1, 2, 2]))
    for position in range(1, previous.shape[2]):
        logits, state = model.step(memory, state, previous[..., position])
        steps.append(logits[[1, 2, 4]])
    stepped = torch.stack(steps, dim=1)[batch.previous != 0]
    torch.testing.assert_close(stepped, model(batch).logits(), **CLOSE)


@torch.no_grad()
def test_batch_mates_change_nothing(model):
    alone = torch.cat([model(pairs(model, [row])[0]).logits() for row in range(3)])
    torch.testing.assert_close(model(pairs(model, [0, 1, 2])[0]).logits(), alone, **CLOSE)


def test_every_weight_is_trained(model):
    batch, labels = pairs(model, [0, 1, 2])
    readout = model.train()(batch)
    (readout.loss(labels) + readout.side_loss).backward()
    assert [
        name for name, p in model.named_parameters() if p.grad is None or not p.grad.any()
    ] == []


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_the_blockwise_loss_equals_pytorchs(smoothing):
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((300, 8), (9000, 8), (9000,))]
    readout, labels = Readout(*inputs), torch.randint(9000, (300,))
    plain = torch.nn.functional.cross_entropy(
        readout.logits(), labels, reduction="sum", label_smoothing=smoothing
    )
    ours = readout.loss(labels, smoothing)
    torch.testing.assert_close(ours, plain)
    gradients = (torch.autograd.grad(loss / 3, inputs) for loss in (ours, plain))
    torch.testing.assert_close(*gradients, **CLOSE)


def test_the_consistency_loss_equals_its_formula():
    torch.manual_seed(0)
    hidden, weight = torch.randn(600, 8).requires_grad_(), torch.randn(9000, 8).requires_grad_()
    labels, logs = torch.randint(9000, (300,)).repeat(2), (hidden @ weight.T).log_softmax(1)
    first, second = logs.chunk(2)
    plain = torch.nn.functional.cross_entropy(logs, labels, label_smoothing=0.1, reduction="sum")
    losses = [
        Readout(hidden, weight).loss(labels, 0.1, consistency=0.75),
        plain / 2 + 0.75 * ((first.exp() - second.exp()) * (first - second)).sum(),
    ]
    ours, theirs = ((loss, *torch.autograd.grad(loss, [hidden, weight])) for loss in losses)
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=1e-4)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = dropout(torch.ones(333, 301), 0.3)
    assert (kept == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert kept.mean() == pytest.approx(1, abs=0.01)
