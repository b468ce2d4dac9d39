"""From gradients to weights: the optimiser, its groups and its schedule."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from waysay.config import TrainSettings
from waysay.errors import WaysayError


class Updater:
    """The schedule is a function of the position in the run, so it has no state to save."""

    def __init__(self, model: nn.Module, settings: TrainSettings) -> None:
        self._settings = settings
        named = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self._parameters = named
        for prefix in settings.rates:
            if not any(name.startswith(prefix) for name, _ in model.named_parameters()):
                raise WaysayError(f"'train.rates': no parameter's name begins with '{prefix}'.")

        groups: dict[tuple[float, float], list[nn.Parameter]] = {}
        for name, parameter in named.items():
            prefix = max(filter(name.startswith, settings.rates), key=len, default="")
            rate = settings.rates.get(prefix, settings.learning_rate)
            decay = settings.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((rate, decay), []).append(parameter)
        self._optimizer = torch.optim.AdamW(
            [
                {"params": members, "peak": rate, "weight_decay": decay}
                for (rate, decay), members in groups.items()
            ],
            fused=True,
        )

    def clip(self) -> float:
        """Clip the gradients if the recipe says so, and give their norm before that."""
        parameters = list(self._parameters.values())
        norm = nn.utils.get_total_norm([p.grad for p in parameters if p.grad is not None])
        if self._settings.clip_norm:
            nn.utils.clip_grads_with_norm_(parameters, self._settings.clip_norm, norm)
        return float(norm)

    def step(self, step: int, done: float) -> None:
        """Take step number `step`, counted from 0, with the share `done` of all epochs behind."""
        scale = min(1.0, (step + 1) / (self._settings.warmup_steps + 1))
        if self._settings.decay == "linear":
            scale *= 1 - done
        for group in self._optimizer.param_groups:
            group["lr"] = group["peak"] * scale
        self._optimizer.step()
        self._optimizer.zero_grad()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{key}/{name}": value
            for name, parameter in self._parameters.items()
            for key, value in self._optimizer.state.get(parameter, {}).items()
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for label, value in state.items():
            key, name = label.split("/")
            parameter = self._parameters[name]
            # The fused kernel takes the state to be laid out in memory as the parameter is.
            like = torch.empty_like(parameter) if value.shape == parameter.shape else value.clone()
            self._optimizer.state[parameter][key] = like.copy_(value).to(parameter.device)
