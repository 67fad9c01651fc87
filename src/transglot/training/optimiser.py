"""Adam, and Muon, which steps along the orthogonalised momentum of each weight matrix."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from transglot.training.network.transformer import Transformer
from transglot.training.recipe import Optimiser

_MOMENTUM = 0.95
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.7750, 2.0315), 4
_ADAM_UPDATE_SIZE = 0.2  # Muon's steps are scaled to Adam's usual size, so one learning rate serves both


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of each of [count, rows, columns] near 1. Cheapest with rows <= columns."""
    a, b, c = _NEWTON_SCHULZ
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for iteration in range(_ITERATIONS):
        gram = x @ x.mT
        if iteration == 0:  # this tighter bound on the largest singular value saves part of an iteration
            bound = gram.norm(dim=(1, 2), keepdim=True) + 1e-12
            x, gram = x / bound.sqrt(), gram / bound
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class MuonAdam(torch.optim.AdamW):
    """Groups marked `muon` take Muon's step and the rest Adam's. PyTorch's own Muon needs fast bfloat16."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            if group["muon"]:
                self._muon_step(group)
        super().step()

    def _muon_step(self, group: dict[str, Any]) -> None:
        by_shape: defaultdict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is None:
                continue
            state = self.state[weight]
            if not state:
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
            update = weight.grad.lerp(state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
            weight.grad = None  # so that Adam passes it over
            wide = (weight, update) if weight.shape[0] <= weight.shape[1] else (weight.T, update.T)
            by_shape[wide[0].shape].append(wide)
        for shape, pairs in by_shape.items():
            weights, updates = zip(*pairs, strict=True)
            for weight, update in zip(weights, orthogonalise(torch.stack(updates)), strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update, alpha=group["lr"] * _ADAM_UPDATE_SIZE * shape[1] ** 0.5)


def make_optimiser(model: Transformer, settings: Optimiser) -> MuonAdam:
    linears = (
        m for m in model.modules() if isinstance(m, nn.Linear) and m is not model.discriminator.classify
    )
    matrices = [layer.weight for layer in linears]
    others = [weight for weight in model.parameters() if not any(weight is matrix for matrix in matrices)]
    groups = [
        {"params": matrices, "muon": settings.kind == "muon", "weight_decay": settings.weight_decay},
        {"params": others, "muon": False, "weight_decay": 0.0},
    ]
    return MuonAdam(groups, betas=settings.betas)
