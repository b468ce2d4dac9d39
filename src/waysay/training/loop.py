"""Teacher-forced training on one process or many. The only module that knows Accelerate.

Every process draws the same batches and takes its share of each, and the loss is divided by the
whole batch's targets, so the number of processes does not change the result.
"""

import logging
import math
import os
import time
from contextlib import ExitStack

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch.utils.tensorboard import SummaryWriter

from waysay.arrays import Ints
from waysay.checkpoint import split_weights
from waysay.config import TrainSettings, nearest
from waysay.errors import WaysayError
from waysay.processes import leave_group_at_exit
from waysay.progress import track
from waysay.tensors import choose_device, predicting
from waysay.training.optimizers import Updater
from waysay.training.run import Progress, Run
from waysay.training.task import Task

log = logging.getLogger(__name__)


def fit(task: Task, run: Run, progress: Progress) -> Progress:
    """Train from `progress` until the recipe says to stop, saving into `run`."""
    settings = progress.recipe.train
    if settings.select not in task.metrics:
        raise WaysayError(
            f"'train.select' is '{settings.select}'. {nearest(settings.select, task.metrics)}"
        )
    if reason := reason_to_stop(progress):
        log.info("Nothing left to do: %s. To go on, add --set train.%s=N, a larger N.", *reason)
        return progress
    trainer = Trainer(task, settings)
    if progress.step:
        trainer.restore(run.saved_tensors())
        log.info("Resuming at step %d.", progress.step)
    if progress.ended_early:
        progress.history.pop()
        progress.ended_early = False
    with ExitStack() as stack:
        board = None
        if trainer.is_main:
            stack.enter_context(run.claimed(progress))
            board = SummaryWriter(run.folder / "tensorboard", purge_step=progress.step + 1)
            stack.callback(board.close)
        task.prepare()
        session = _Session(trainer, run, progress, board)
        while not (reason := reason_to_stop(progress)):
            session.train_epoch()
    trainer.wait_for_others()  # So that each process may load what the first has saved.
    log.info("Done: %s.", reason[0])
    return progress


def reason_to_stop(progress: Progress) -> tuple[str, str] | None:
    """Why the run is over, if it is, and the setting that says so."""
    settings = progress.recipe.train
    if settings.max_steps and progress.step >= settings.max_steps:
        return f"the run is at step {progress.step}", "max_steps"
    if progress.epoch >= settings.epochs:
        return f"the run has had {progress.epoch} epochs", "epochs"
    if settings.patience and progress.evaluations_since_best >= settings.patience:
        return f"no better {settings.select} in {settings.patience} evaluations", "patience"
    return None


class Trainer:
    """A task on its device: one step, one evaluation, and the tensors that resuming needs."""

    def __init__(self, task: Task, settings: TrainSettings) -> None:
        self.task, self._settings = task, settings
        self._device, is_launched = choose_device(settings.device), "WORLD_SIZE" in os.environ
        if is_launched:
            leave_group_at_exit()
        # Accelerate fixes one device for the process, so it chooses only the group's backend.
        self._accelerator = Accelerator(
            cpu=is_launched and self._device.type == "cpu",
            mixed_precision="no",
            device_placement=False,
        )
        self._rank, self._ranks = self._accelerator.process_index, self._accelerator.num_processes
        self.is_main: bool = self._accelerator.is_main_process
        self._wrapped = self._accelerator.prepare(task.model.to(self._device).train())
        self._updater = Updater(task.model, settings)
        native = has_native_bfloat16(self._device)
        if settings.precision == "bfloat16" and not native:
            raise WaysayError("'train.precision' is bfloat16, which this device does not have.")
        self._mixed = native and settings.precision != "float32"

    def step(self, rows: Ints, step: int, done: float) -> float:
        """Learn from one batch, and give its summed loss."""
        seed = np.random.SeedSequence([self._settings.seed, step, self._rank]).generate_state(1)
        torch.manual_seed(int(seed[0]))
        share = rows[self._rank :: self._ranks]
        # Autocast is set here and not in Accelerate, which fixes one precision for the process.
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._mixed):
            # A process with no share of a short batch must still take part in the backward pass.
            loss = self.task.loss(self._wrapped, share if len(share) else rows[:1]) * bool(
                len(share)
            )
        # DDP averages the gradients, where we want their sum.
        self._accelerator.backward(loss * (self._ranks / int(self.task.targets[rows].sum())))
        total = float(self._accelerator.reduce(loss.detach()))
        if not math.isfinite(total + self._updater.clip()):
            raise WaysayError(
                f"The loss or its gradient is not finite (NaN) at step {step + 1}. The saved "
                "checkpoints are untouched. Try a lower train.learning_rate, or train.clip_norm."
            )
        self._updater.step(step, done)
        return total

    def evaluate(self) -> dict[str, float]:
        rows = np.array_split(np.arange(self.task.dev_size), self._ranks)[self._rank]
        with predicting(self.task.model):
            predictions = list(self.task.predict(rows)) if len(rows) else []
        return self.task.score(gather_object(predictions))

    def wait_for_others(self) -> None:
        self._accelerator.wait_for_everyone()

    def state(self) -> dict[str, torch.Tensor]:
        return split_weights(self.task.model)[0] | self._updater.state()

    def restore(self, state: dict[str, torch.Tensor]) -> None:
        for name, tensor in split_weights(self.task.model)[0].items():
            tensor.copy_(state.pop(name))
        self._updater.restore(state)


def has_native_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported())


class _Session:
    """Moves a run's progress forward, and decides when to evaluate and to save."""

    def __init__(
        self, trainer: Trainer, run: Run, progress: Progress, board: SummaryWriter | None
    ) -> None:
        self._trainer, self._run, self._progress, self._board = trainer, run, progress, board
        self._saved_at = time.monotonic()

    def train_epoch(self) -> None:
        task, progress, settings = self._trainer.task, self._progress, self._progress.recipe.train
        batches = task.batches(np.random.default_rng([settings.seed, progress.epoch]))
        left = batches[progress.batch :]
        for rows in track(left, f"Epoch {progress.epoch + 1}") if self._board else left:
            done = (progress.epoch + progress.batch / len(batches)) / settings.epochs
            loss, targets = self._trainer.step(rows, progress.step, done), task.targets[rows].sum()
            progress.step, progress.batch = progress.step + 1, progress.batch + 1
            progress.loss, progress.targets = progress.loss + loss, progress.targets + int(targets)
            if self._board:
                self._board.add_scalar("train/loss", loss / targets, progress.step)
            if progress.batch == len(batches) or reason_to_stop(progress):
                break
            if time.monotonic() - self._saved_at >= 60 * settings.save_minutes:
                self._save()

        if progress.batch == len(batches):
            progress.epoch, progress.batch = progress.epoch + 1, 0
        is_due = not progress.batch and progress.epoch % settings.evaluate_every == 0
        if is_due or reason_to_stop(progress):
            self._evaluate(is_due)

    def _evaluate(self, is_due: bool) -> None:
        """One that is not due ends the run, and counts for nothing if the run is resumed."""
        progress, select = self._progress, self._progress.recipe.train.select
        scores, loss = self._trainer.evaluate(), progress.loss / progress.targets
        sign = -1 if select in self._trainer.task.lower_is_better else 1
        is_best = progress.best is None or sign * scores[select] > sign * progress.best
        if is_due:
            progress.best = scores[select] if is_best else progress.best
            progress.evaluations_since_best = 0 if is_best else progress.evaluations_since_best + 1
            progress.loss, progress.targets = 0.0, 0

        position = {"step": progress.step, "epoch": progress.epoch, "loss": loss}
        seconds = round(progress.seconds + time.monotonic() - self._saved_at, 1)
        progress.history.append(position | {"seconds": seconds, "best": is_best, "dev": scores})
        progress.ended_early = not is_due
        self._save(is_best)
        if self._board:
            for name, value in scores.items():
                self._board.add_scalar(f"dev/{name}", value, progress.step)
            shown = "  ".join(f"{name} {value:.2f}" for name, value in scores.items())
            log.info(
                "epoch %d  step %d  loss %.4f  dev %s%s",
                *(progress.epoch, progress.step, loss, shown, "  (best)" if is_best else ""),
            )

    def _save(self, is_best: bool = False) -> None:
        now = time.monotonic()
        self._progress.seconds += now - self._saved_at
        self._saved_at = now
        if self._trainer.is_main:
            self._run.save(self._trainer.task, self._progress, self._trainer.state(), is_best)
