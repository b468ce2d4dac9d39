"""Every family of models, with its training task and the class that users call."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from waysay.checkpoint import Checkpoint
from waysay.config import Recipe, Settings, nearest
from waysay.errors import WaysayError
from waysay.jobs.follow.follower import TrainedFollower
from waysay.jobs.follow.follower_task import FollowerData, FollowerTask
from waysay.jobs.follow.navigator import TrainedNavigator
from waysay.jobs.follow.task import FollowTask
from waysay.jobs.street_data import StreetData
from waysay.jobs.translate.task import TranslateData, TranslateTask
from waysay.jobs.translate.translator import Translator
from waysay.jobs.write.speaker import TrainedSpeaker
from waysay.jobs.write.speaker_task import SpeakerTask
from waysay.jobs.write.writer import TrainedWriter
from waysay.jobs.write.writer_task import WriterTask
from waysay.models import FOLLOWERS, NAVIGATORS, SPEAKERS, TRANSLATORS, WRITERS
from waysay.training.task import Task


@dataclass(frozen=True)
class Job:
    architectures: Mapping[str, Any]
    data_settings: type[Settings]
    task: Callable[[Recipe, Path, Path | None, Path | None, Checkpoint | None], Task]
    """From the recipe, the data folder, landmarks, features and the weights to start from."""
    load: Callable[[Checkpoint, torch.device], Any]


JOBS = {
    "follow": Job(NAVIGATORS, StreetData, FollowTask, TrainedNavigator),
    "follower": Job(FOLLOWERS, FollowerData, FollowerTask, TrainedFollower),
    "speak": Job(SPEAKERS, StreetData, SpeakerTask, TrainedSpeaker.load),
    "writer": Job(WRITERS, StreetData, WriterTask, TrainedWriter.load),
    "translate": Job(TRANSLATORS, TranslateData, TranslateTask, Translator),
}


def job_of(architecture: str) -> Job:
    jobs = {name: job for job in JOBS.values() for name in job.architectures}
    if architecture not in jobs:
        raise WaysayError(
            f"There is no architecture '{architecture}'. {nearest(architecture, jobs)}"
        )
    return jobs[architecture]
