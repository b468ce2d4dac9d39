"""How large the navigation pipeline's runs are: the paper's, a laptop's, or the demo's."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

Overrides = Mapping[str, object]


@dataclass(frozen=True)
class Scale:
    name: str
    outside_routes: int
    transformer: str
    """The VLN Transformer's recipe."""
    seeds: int
    """For the comparison of pre-training with `writer`. The paper's tables take one."""
    changes: Mapping[tuple[str, str], Overrides]
    """By the start of a recipe's name, and stage: style, alone, pretrain or finetune."""

    def settings(self, recipe: str, stage: str) -> Overrides:
        merged: dict[str, object] = {}
        for (start, own_stage), changes in self.changes.items():
            if Path(recipe).stem.startswith(start) and own_stage == stage:
                merged |= changes
        return merged


def _epochs(count: int, evaluations: int = 1) -> Overrides:
    return {"train.epochs": count, "train.evaluate_every": max(1, count // evaluations)}


def _speakers(epochs: int, hidden: int) -> dict[tuple[str, str], Overrides]:
    """A narrow network with a modern optimiser learns in minutes what the paper's does in hours."""
    changes = {
        "model.hidden_size": hidden,
        "model.word_size": 64,
        "model.dropout": 0.2,
        "train.optimizer": "muon",
        "train.learning_rate": 1e-2,
        "train.l2": 0,
        "train.weight_decay": 0.05,
        "train.warmup_steps": 10,
        "train.decay": "linear",
        "train.clip_norm": 1,
        "train.batch_size": 32,
        **_epochs(epochs),
    }
    return {(style, "style"): changes for style in ("speaker", "text-attn", "mtst")}


PAPER = Scale(
    "paper",
    outside_routes=31_000,
    transformer="vln-transformer-finetuned",
    seeds=3,
    changes={("", "pretrain"): _epochs(15), ("vln", "pretrain"): _epochs(25)},
)
LAPTOP = Scale(
    "laptop",
    outside_routes=4000,
    transformer="vln-transformer",
    seeds=3,
    changes={
        **_speakers(epochs=12, hidden=128),
        ("", "alone"): _epochs(50, 25),
        ("", "pretrain"): _epochs(8),
        ("", "finetune"): _epochs(20, 10),
        ("vln", "alone"): _epochs(25, 12),
        ("vln", "pretrain"): _epochs(4),
        ("vln", "finetune"): _epochs(8, 4),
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
