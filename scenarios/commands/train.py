"""`eyeshine train`: trains the pipeline's models on the twin."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from eyeshine.hardware.support.documents import unknown_key
from eyeshine.hardware.support.errors import InputError, missing_extra
from eyeshine.scenarios.running.provenance import eyeshine_digest
from eyeshine.scenarios.tools.training.recipes import MODELS, train_models


def train(
    models: Sequence[str],
    out: Path,
    cache: Path | None,
    seed: int,
    scale: float,
    jobs: int,
    weights_file: Path | None,
) -> None:
    for name in models:
        if name not in MODELS:
            raise InputError(f"{name}: {unknown_key(name, MODELS).replace('key', 'model')}")
    if not all(
        find_spec(package) for package in ("torch", "onnx", "onnxscript", "safetensors", "huggingface_hub")
    ):
        raise missing_extra("training", "train")
    # Renders and checkpoints of other code would give models that no recipe describes.
    folder = (cache or out / "cache") / eyeshine_digest()[:12]
    train_models(models, out, folder, seed, scale, jobs, weights_file)
