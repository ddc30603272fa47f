"""The `train` command."""

from pathlib import Path
from typing import Annotated

import typer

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
    from eyeshine.scenarios.commands.train import train

    train(models or [], out, cache, seed, scale, job_count(jobs), imagenet_weights)
