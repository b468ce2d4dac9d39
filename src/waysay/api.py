"""Training and loading models: what the command line calls, in the same words."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from waysay.errors import WaysayError
from waysay.files import PathLike

if TYPE_CHECKING:
    from waysay.training.run import Progress


def train(
    recipe: PathLike,
    data: PathLike,
    out: PathLike,
    *,
    landmarks: PathLike | None = None,
    features: PathLike | None = None,
    overrides: Sequence[str] | Mapping[str, object] = (),
    init: PathLike | None = None,
    resume: bool = False,
) -> "Progress":
    """Train a recipe on a data folder, into the run folder `out`.

    `init` takes another model's weights and nothing else. `resume` takes everything from `out`,
    its overrides included, or starts afresh if nothing has been saved there.
    """
    import torch

    from waysay.checkpoint import open_checkpoint
    from waysay.jobs.registry import job_of
    from waysay.recipes import as_overrides, load_recipe
    from waysay.training.loop import fit
    from waysay.training.run import Inputs, Progress, Run

    landmarks, features = (Path(path) if path else None for path in (landmarks, features))
    run = Run(Path(out), Inputs(data=Path(data), landmarks=landmarks, features=features))
    saved = run.saved_progress() if resume else None
    overrides = [*(saved.overrides if saved else ()), *as_overrides(overrides)]
    resolved = load_recipe(recipe, overrides)
    if saved:
        run.check_same_recipe(saved, resolved)
    else:
        run.check_unused()

    start = run.last if saved else init
    inherited = open_checkpoint(start) if start else None
    if inherited and inherited.card.architecture != resolved.architecture:
        raise WaysayError(
            f"{start} is a {inherited.card.architecture}, not a {resolved.architecture}."
        )
    # The one size that the shapes of the weights do not give away.
    if inherited and (heads := inherited.card.model.get("heads")) != resolved.model.get("heads"):
        raise WaysayError(f"{start} has {heads} heads. Add --set model.heads={heads}.")
    torch.manual_seed(resolved.train.seed)
    task = job_of(resolved.architecture).task(resolved, Path(data), landmarks, features, inherited)

    if saved and saved.fingerprint != task.fingerprint:
        raise WaysayError(
            f"{out} was trained on other data. Give it the same data to resume, "
            "or use --init to start a new run from it."
        )
    progress = saved or Progress(recipe=resolved, fingerprint=task.fingerprint)
    progress.recipe, progress.overrides = resolved, overrides
    return fit(task, run, progress)


def load(model: PathLike, device: str = "auto", *, job: str | None = None) -> Any:
    """A run's best model, a checkpoint folder, a shipped model or a baseline.

    What comes back has `follow`, `write` or `translate`. `job`, if given, insists on one of those.
    """
    from waysay.jobs.follow.baselines import BASELINES

    if job in (None, "follow") and model in BASELINES:
        return BASELINES[str(model)]()

    from waysay.checkpoint import open_checkpoint
    from waysay.jobs.registry import job_of
    from waysay.tensors import choose_device

    checkpoint = open_checkpoint(model)
    if job not in (None, checkpoint.card.job):
        raise WaysayError(f"{model} was trained to {checkpoint.card.job}, and cannot {job}.")
    build, chosen = job_of(checkpoint.card.architecture).load, choose_device(device)
    try:
        return build(checkpoint, chosen)
    except WaysayError:
        raise
    except Exception as error:  # PyTorch and transformers refuse an impossible size in many ways.
        raise WaysayError(
            f"The model in {checkpoint.folder} cannot be built ({error!r:.200}). "
            "Is checkpoint.json or tokenizer.json damaged?"
        ) from error


def describe(path: PathLike) -> dict[str, Any]:
    """What a feature store holds, or what a model is and how it was chosen."""
    if (Path(path) / "store.json").exists():
        from waysay.features import Store

        store = Store(Path(path))
        return store.header.model_dump() | {"pictures": len(store.rows)}

    from waysay.checkpoint import open_checkpoint
    from waysay.training.run import Run

    checkpoint = open_checkpoint(path)
    weights = sum(tensor.numel() for tensor in checkpoint.weights().values())
    description = checkpoint.card.model_dump() | {"parameters": weights}
    for evaluation in Run(Path(path)).evaluations():
        description |= {"best": evaluation} if evaluation["best"] else {}
    return description
