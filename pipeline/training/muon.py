"""The Muon optimiser (Jordan et al. 2024): momentum, with each layer's step made orthogonal.

PyTorch's own always works in bfloat16, which most processors only emulate, at several times the cost.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.1
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ADAM_STEP_RMS = 0.2  # so that one learning rate suits both optimisers


class Muon(torch.optim.Optimizer):
    def __init__(self, groups: Iterable[dict[str, object]], rate: float) -> None:
        super().__init__(groups, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in (each for each in group["params"] if each.grad is not None):
                momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
                ahead = weights.grad.lerp(momentum.lerp_(weights.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
                size = group["lr"] * _ADAM_STEP_RMS * max(ahead.shape) ** 0.5
                weights.mul_(1 - group["lr"] * _WEIGHT_DECAY)
                weights.sub_(_orthogonal(ahead).reshape(weights.shape), alpha=size)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    (a, b, c), matrix = _NEWTON_SCHULZ, matrix / (matrix.norm() + 1e-7)
    if torch.cpu._is_avx512_bf16_supported():
        matrix = matrix.bfloat16()
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix.float()
