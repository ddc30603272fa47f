"""Bakes the human asset from Anny, and fits its population to a model of scanned faces."""

from pathlib import Path

import numpy as np
import typer

from eyeshine.twin.baking.human import human_arrays
from eyeshine.twin.baking.population import ScannedFaces, fit_population
from eyeshine.twin.people.head.population import POPULATION_FILE
from eyeshine.twin.people.head.template import ASSET_FILE


def bake(face_model: Path) -> None:
    scans = ScannedFaces.read(face_model)
    np.savez_compressed(ASSET_FILE, allow_pickle=False, **human_arrays())
    fit = fit_population(scans)
    np.savez_compressed(POPULATION_FILE, allow_pickle=False, **vars(fit.population))
    print(f"The controls explain {fit.explained_share:.0%} of the scans' variance.")
    print(f"The mean face lies {fit.mean_gap_mm:.2f} mm from theirs.")


if __name__ == "__main__":
    typer.run(bake)
