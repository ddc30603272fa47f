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

CHECKPOINT_INTERVAL_S = 60.0
HELD_OUT_SHARE = 0.05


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
    job: Job, name: str, network: nn.Module, loss_of_batch: Callable[[], Tensor], steps: int, rate: float
) -> None:
    """Muon for hidden convolutions, AdamW for the rest. An interrupted run goes on from its weights."""
    steps = max(round(steps * job.scale), 2)
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    kernels = [p for p in network.parameters() if p.ndim == 4 and p.shape[1] >= 16 and p.shape[2] > 1]
    matrices = [nn.Parameter(_as_matrix(kernel.data)) for kernel in kernels]  # views of the same memory
    others = [p for p in network.parameters() if all(p is not kernel for kernel in kernels)]
    optimisers = [
        torch.optim.Muon(matrices, rate, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, betas=(0.9, 0.98), weight_decay=0.02),
    ]
    checkpoint = job.checkpoints / f"{name}-seed{job.seed}-{steps}-steps.npz"
    start, saved_at, recent = _restore(network, checkpoint), time.monotonic(), np.nan
    for step in range(start, steps):
        torch.manual_seed(job.seed * 1_000_003 + step)
        share = min((step - start + 1) / 50, 1.0, 0.01 + 1.4 * (1 - step / steps))
        network.zero_grad()
        loss = loss_of_batch()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        for kernel, matrix in zip(kernels, matrices, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * share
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


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).flatten(1)


def _restore(network: nn.Module, checkpoint: Path) -> int:
    if not checkpoint.exists():
        return 0
    with np.load(checkpoint) as saved:
        network.load_state_dict({key: torch.from_numpy(saved[key]) for key in network.state_dict()})
        return int(saved["step"])
