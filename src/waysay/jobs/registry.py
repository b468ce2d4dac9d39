"""Every job, by the name that checkpoints use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from waysay.checkpoint import Checkpoint
from waysay.config import Recipe, Settings, nearest
from waysay.errors import WaysayError
from waysay.jobs.follow.follower import Follower
from waysay.jobs.follow.task import FollowData, FollowTask
from waysay.jobs.translate.task import TranslateData, TranslateTask
from waysay.jobs.translate.translator import Translator
from waysay.models import NAVIGATORS, TRANSLATORS
from waysay.training.task import Task


@dataclass(frozen=True)
class Job:
    architectures: Mapping[str, Any]
    data_settings: type[Settings]
    task: Callable[[Recipe, Path, Path | None, Path | None, Checkpoint | None], Task]
    """From the recipe, the data folder, landmarks, features and the weights to start from."""
    load: Callable[[Checkpoint, torch.device], Any]


JOBS = {
    "follow": Job(NAVIGATORS, FollowData, FollowTask, Follower),
    "translate": Job(TRANSLATORS, TranslateData, TranslateTask, Translator),
}


def job_of(architecture: str) -> Job:
    jobs = {name: job for job in JOBS.values() for name in job.architectures}
    if architecture not in jobs:
        raise WaysayError(
            f"There is no architecture '{architecture}'. {nearest(architecture, jobs)}"
        )
    return jobs[architecture]
