"""`eyeshine train`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from eyeshine.hardware.support.errors import InputError, missing_extra
from eyeshine.scenarios.commands.common.options import Jobs, job_count


def train(
    out: Annotated[Path, typer.Option(help="Folder for the models; EYESHINE_MODELS puts them to use.")],
    models: Annotated[list[str] | None, typer.Argument(help="Which models; none is all of them.")] = None,
    cache: Annotated[
        Path | None, typer.Option(help="Folder for renders and checkpoints.", show_default="OUT/cache")
    ] = None,
    scale: Annotated[
        float, typer.Option(min=0.0001, max=5, help="Share of the usual renders and steps.")
    ] = 1.0,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    jobs: Jobs = None,
    imagenet_weights: Annotated[
        Path | None,
        typer.Option(help="The file that the NIR networks start from.", show_default="from Hugging Face"),
    ] = None,
) -> None:
    """Train the pipeline's models on the twin. An interrupted run goes on where it stopped."""
    from eyeshine.hardware.support.documents import unknown_key
    from eyeshine.scenarios.running.provenance import eyeshine_digest
    from eyeshine.scenarios.tools.training.recipes import MODELS, train_models

    for name in models or []:
        if name not in MODELS:
            raise InputError(f"{name}: {unknown_key(name, MODELS).replace('key', 'model')}")
    if not all(
        find_spec(package) for package in ("torch", "onnx", "onnxscript", "safetensors", "huggingface_hub")
    ):
        raise missing_extra("training", "train")
    # Renders and checkpoints of other code would give models that no recipe describes.
    folder = (cache or out / "cache") / eyeshine_digest()[:12]
    train_models(models or [], out, folder, seed, scale, job_count(jobs), imagenet_weights)
