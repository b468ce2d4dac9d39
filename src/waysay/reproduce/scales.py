"""How large the runs behind the tables are: the papers', a laptop's, or the demo's.

At the smaller scales, a narrow network with a modern optimiser learns in minutes what the paper's
does in hours.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from waysay.recipes import BUILT_IN

Overrides = Mapping[str, object]
Changes = Mapping[tuple[str, str], Overrides]


@dataclass(frozen=True)
class Scale:
    name: str
    outside_routes: int
    transformer: str
    """The VLN Transformer's recipe."""
    seeds: int
    """For the comparison of pre-training with `writer`. The paper's tables take one."""
    changes: Changes
    """By the start of a built-in recipe's name, which is "" for any recipe, and by stage: style,
    alone, pretrain, finetune or translate."""

    def settings(self, recipe: str, stage: str) -> Overrides:
        name, merged = recipe if recipe in BUILT_IN else "", dict[str, object]()
        for (start, own_stage), changes in self.changes.items():
            if name.startswith(start) and own_stage == stage:
                merged |= changes
        return merged


def _epochs(count: int, evaluations: int = 1) -> Overrides:
    return {"train.epochs": count, "train.evaluate_every": max(1, count // evaluations)}


def _muon(rate: float, warmup: int = 30) -> Overrides:
    return {
        "train.optimizer": "muon",
        "train.learning_rate": rate,
        "train.warmup_steps": warmup,
        "train.decay": "linear",
        "train.clip_norm": 1,
    }


def _speakers(epochs: int, hidden: int) -> Changes:
    changes = {
        "model.hidden_size": hidden,
        "model.word_size": 64,
        "model.dropout": 0.2,
        "train.l2": 0,
        "train.weight_decay": 0.05,
        "train.batch_size": 32,
        **_muon(1e-2, warmup=10),
        **_epochs(epochs),
    }
    return {(style, "style"): changes for style in ("speaker", "text-attn", "mtst")}


def _navigator(name: str, model: Overrides, rate: float) -> Changes:
    shared = {"train.batch_size": 32, "train.beta2": 0.98, "train.weight_decay": 0.1, **model}
    rates = {"alone": rate, "pretrain": rate, "finetune": rate / 2}
    return {(name, stage): {**shared, **_muon(own)} for stage, own in rates.items()}


_SMALL_TRANSFORMER = {
    "model.bert": "google/bert_uncased_L-2_H-128_A-2",
    "model.width": 64,
    "model.layers": 3,
    "model.heads": 4,
    "model.feed_forward": 128,
    "model.dropout": 0.05,
}
_QUICK_TRANSLATOR = {
    "model.dropout": 0.15,
    "train.epochs": 10,
    "train.beta2": 0.98,
    **_muon(1.5e-2),
}

PAPER = Scale(
    "paper",
    outside_routes=31_000,
    transformer="vln-transformer-finetuned",
    seeds=3,
    changes={("", "pretrain"): _epochs(15), ("vln", "pretrain"): _epochs(25)},
)
LAPTOP = Scale(
    "laptop",
    outside_routes=8000,
    transformer="vln-transformer",
    seeds=3,
    changes={
        **_speakers(epochs=12, hidden=128),
        ("", "alone"): _epochs(30, 6),
        ("", "pretrain"): _epochs(4),
        ("", "finetune"): _epochs(12, 6),
        **_navigator("rconcat", {"model.hidden_size": 64}, rate=1e-2),
        **_navigator("ga", {"model.hidden_size": 64}, rate=1e-2),
        **_navigator("vln", _SMALL_TRANSFORMER, rate=1.2e-2),
        ("vln-transformer", "pretrain"): _epochs(6),
        ("rnn", "translate"): {**_QUICK_TRANSLATOR, "model.size": 128, "train.rates.words": 0.05},
        # Its one vector for the whole source needs its own width.
        ("rnn-baseline", "translate"): {
            **_muon(1e-2),
            "model.size": 256,
            "model.dropout": 0.1,
            "train.epochs": 5,
            "train.rates.words": None,
            # The better the source model, the more of the sentence it has forgotten by the end.
            "train.rates.source": 1e-4,
        },
    },
)
DEMO = Scale(
    "demo",
    outside_routes=3000,
    transformer="vln-transformer",
    seeds=1,
    changes={
        **_speakers(epochs=8, hidden=64),
        ("writer", "style"): _epochs(2),
        ("", "alone"): _epochs(12, 3),
        ("", "pretrain"): _epochs(2),
        ("", "finetune"): _epochs(6, 2),
    },
)
SCALES = {"paper": PAPER, "laptop": LAPTOP}
