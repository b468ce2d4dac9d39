"""Beam search against exhaustive search and greedy decoding, on models that are tables."""

import itertools
import math

import pytest
import torch

from waysay.search import beam_search
from waysay.text.words import END, PAD, START, UNKNOWN


class Bigrams:
    """The next token depends on the example, the position and the token before."""

    def __init__(self, logits):
        self.logits = logits

    def start(self, examples):
        return None, (examples, 0)

    def step(self, memory, state, previous):
        examples, position = state
        return self.logits[examples, position, previous[previous != PAD]], (examples, position + 1)


def random_model(seed, size):
    return Bigrams(2 * torch.randn(3, 6, size, size, generator=torch.Generator().manual_seed(seed)))


def score(models, example, tokens):
    pairs = enumerate(itertools.pairwise([START, *tokens, END]))
    odds = ([m.logits[example, at, a].softmax(0)[b] for m in models] for at, (a, b) in pairs)
    return sum(math.log(sum(each) / len(each)) for each in odds) / (len(tokens) + 1)


@pytest.mark.parametrize("ensemble", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_a_wide_beam_equals_exhaustive_search(seed, ensemble):
    models, limits = [random_model(seed + 9 * n, 7) for n in range(ensemble)], [5, 2, 4]
    found = beam_search(models, torch.arange(3), torch.tensor(limits), beam=200, n_best=3)
    for example, limit in enumerate(limits):
        every = [list(t) for n in range(1, limit) for t in itertools.product([4, 5, 6], repeat=n)]
        best = sorted(((score(models, example, tokens), tokens) for tokens in every), reverse=True)
        assert [each.tokens for each in found[example]] == [tokens for _, tokens in best[:3]]
        assert found[example][0].score == pytest.approx(best[0][0], abs=1e-5)


def test_a_longer_output_wins_after_length_normalisation():
    odds = torch.full((1, 6, 6, 6), 1e-6)
    odds[0, 0, START, 4] = 1
    odds[0, 1, 4, END], odds[0, 1, 4, 5] = 0.6, 0.4
    odds[0, 2:4, 5, 5] = odds[0, 4, 5, END] = 1
    given = ([Bigrams(odds.log())], torch.arange(1), torch.tensor([6]))
    assert beam_search(*given, beam=1)[0][0].tokens == [4]
    assert beam_search(*given, beam=2)[0][0].tokens == [4, 5, 5, 5]


def test_a_higher_length_power_prefers_the_longer_output():
    odds = torch.full((1, 6, 6, 6), 1e-6)
    odds[0, 0, START, 4] = odds[0, 2, 5, END] = 1
    odds[0, 1, 4, END], odds[0, 1, 4, 5] = 0.7, 0.3
    given = ([Bigrams(odds.log())], torch.arange(1), torch.tensor([6]), 5)
    assert [beam_search(*given, power=power)[0][0].tokens for power in (1, 4)] == [[4], [4, 5]]


@pytest.mark.parametrize("size", [7, 64, 75])
def test_a_beam_of_one_is_greedy_and_takes_the_second_best_for_unknown(size):
    model = random_model(0, size)
    model.logits[..., UNKNOWN] = 99
    model.logits[..., END] += 2
    found = beam_search([model], torch.arange(3), torch.tensor([6, 6, 6]), beam=1)
    for example in range(3):
        tokens = [START]
        while tokens[-1] != END and len(tokens) < 6:
            allowed = [*range(UNKNOWN + 1, size), *[END] * (len(tokens) > 1)]
            logits = model.logits[example, len(tokens) - 1, tokens[-1]]
            tokens.append(max(allowed, key=lambda token: logits[token]))
        assert found[example][0].tokens == [token for token in tokens[1:] if token != END]
