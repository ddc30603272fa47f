"""The training loop, its checkpoints and the export to ONNX, shared by every network."""

import logging
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from eyeshine.hardware.support.files import atomically
from eyeshine.pipeline.training.muon import Muon

CHECKPOINT_INTERVAL_S = 60.0
HELD_OUT_SHARE = 0.05
PRETRAINED_RATE_SHARE = 0.4


@dataclass(frozen=True)
class Job:
    out: Path
    checkpoints: Path
    seed: int
    scale: float  # of the usual number of steps
    progress: Callable[[str, int, int, float], None]  # model, steps done, steps in all, recent loss


def split(indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Examples to train on, and examples held out. Each shows another identity."""
    held_out = max(round(len(indices) * HELD_OUT_SHARE), 1)
    return indices[:-held_out], indices[-held_out:]


def train(
    job: Job,
    name: str,
    network: nn.Module,
    loss_of_batch: Callable[[], Tensor],
    steps: int,
    rate: float,
    pretrained: nn.Module | None = None,
) -> None:
    """Muon for hidden convolutions, AdamW for the rest. An interrupted run goes on from its weights.

    A `pretrained` part of the network learns more slowly, so that it keeps what it knows.
    """
    steps = max(round(steps * job.scale), 2)
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    known = set(pretrained.parameters() if pretrained else ())

    def groups(are_kernels: bool) -> list[dict[str, Any]]:
        own = [p for p in network.parameters() if _is_hidden_kernel(p) == are_kernels]
        return [
            {"params": [p for p in own if p not in known]},
            {"params": [p for p in own if p in known], "lr": PRETRAINED_RATE_SHARE * rate},
        ]

    optimisers = [
        Muon(groups(are_kernels=True), rate),
        torch.optim.AdamW(groups(are_kernels=False), rate, betas=(0.9, 0.98), weight_decay=0.02, fused=True),
    ]
    full_rates = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    checkpoint = job.checkpoints / f"{name}-seed{job.seed}-{steps}-steps.npz"
    start, saved_at, recent = _restore(network, checkpoint), time.monotonic(), np.nan
    for step in range(start, steps):
        torch.manual_seed(job.seed * 1_000_003 + step)
        share = min((step - start + 1) / 50, 1.0, 0.01 + 1.4 * (1 - step / steps))
        network.zero_grad()
        loss = loss_of_batch()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        for group, full_rate in full_rates:
            group["lr"] = full_rate * share
        for optimiser in optimisers:
            optimiser.step()
        recent = loss.item() if np.isnan(recent) else 0.98 * recent + 0.02 * loss.item()
        job.progress(name, step + 1, steps, recent)
        if time.monotonic() - saved_at > CHECKPOINT_INTERVAL_S or step + 1 == steps:
            with atomically(checkpoint) as draft:
                np.savez(
                    draft,
                    step=step + 1,
                    **{key: value.numpy() for key, value in network.state_dict().items()},
                )
            saved_at = time.monotonic()
    network.eval()


def reduced_precision(network: nn.Module) -> torch.autocast:
    """bfloat16 while training, where the processor is faster for it."""
    return torch.autocast("cpu", enabled=network.training and torch.cpu._is_avx512_bf16_supported())


def export(job: Job, name: str, network: nn.Module, shape: tuple[int, ...]) -> None:
    """Writes ONNX that takes any number of images, with 16-bit weights and no trace of this machine."""
    network.to(memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (torch.rand(2, *shape),),
            input_names=["images"],
            dynamic_shapes=({0: "count"},),
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    items: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info]
    for item in [*items, *graph.initializer]:
        del item.metadata_props[:]
    for weights in graph.initializer:
        values, whole = numpy_helper.to_array(weights), weights.name
        if values.dtype == np.float32 and values.size > 2000:
            weights.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{whole}.half"))
            graph.node.insert(
                0, onnx.helper.make_node("Cast", [weights.name], [whole], to=onnx.TensorProto.FLOAT)
            )
    with atomically(job.out / f"{name}.onnx") as draft:
        draft.write_bytes(model.SerializeToString())


def save_arrays(job: Job, name: str, arrays: dict[str, np.ndarray]) -> None:
    with atomically(job.out / f"{name}.npz") as draft:
        np.savez_compressed(draft, allow_pickle=False, **arrays)


def _is_hidden_kernel(weights: Tensor) -> bool:
    return weights.ndim == 4 and min(weights.shape[:2]) >= 16


def _restore(network: nn.Module, checkpoint: Path) -> int:
    if not checkpoint.exists():
        return 0
    with np.load(checkpoint) as saved:
        network.load_state_dict({key: torch.from_numpy(saved[key]) for key in network.state_dict()})
        return int(saved["step"])
