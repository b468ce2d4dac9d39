"""From gradients to weights: the optimiser, its groups and its schedule."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.optim import AdamW

from waysay.config import TrainSettings
from waysay.errors import WaysayError
from waysay.training.muon import Muon, hidden_matrices


class Updater:
    """The schedule is a function of the position in the run, so it has no state to save."""

    def __init__(self, model: nn.Module, settings: TrainSettings) -> None:
        self._settings = settings
        named = {name: p for name, p in model.named_parameters() if p.requires_grad}
        self._parameters = named
        for prefix in settings.rates:
            if not any(name.startswith(prefix) for name in named):
                raise WaysayError(
                    f"'train.rates': no trained weight's name begins with '{prefix}'."
                )

        hidden = set(hidden_matrices(model)) if settings.optimizer == "muon" else set()
        groups: dict[tuple[bool, float, float], list[nn.Parameter]] = {}
        for name, parameter in named.items():
            prefix = max(filter(name.startswith, settings.rates), key=len, default="")
            rate = settings.rates.get(prefix, settings.learning_rate)
            decay = settings.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((parameter in hidden, rate, decay), []).append(parameter)
        self._optimizers = [
            Muon(members, rate, decay)
            if is_hidden
            else AdamW(members, rate, (0.9, settings.beta2), weight_decay=decay, fused=True)
            for (is_hidden, rate, decay), members in groups.items()
        ]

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
        for optimizer in self._optimizers:
            (group,) = optimizer.param_groups
            group["lr"] = optimizer.defaults["lr"] * scale
            for parameter in group["params"] if self._settings.l2 else ():
                parameter.grad.add_(parameter.detach(), alpha=2 * self._settings.l2)
            optimizer.step()
            optimizer.zero_grad()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{key}/{name}": value
            for name, parameter in self._parameters.items()
            for key, value in self._state_of(parameter).items()
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for label, value in state.items():
            key, name = label.split("/")
            parameter = self._parameters[name]
            # The fused kernel takes the state to be laid out in memory as the parameter is.
            like = torch.empty_like(parameter) if value.shape == parameter.shape else value.clone()
            self._state_of(parameter)[key] = like.copy_(value).to(parameter.device)

    def _state_of(self, parameter: nn.Parameter) -> dict[str, Tensor]:
        owners = (o for o in self._optimizers if parameter in set(o.param_groups[0]["params"]))
        return next(owners).state[parameter]
