"""Where the board was seen, and how well the solution explains it."""

import io

import numpy as np
from matplotlib.figure import Figure

from eyeshine.pipeline.calibration.solve import Solution


def coverage_png(solution: Solution) -> bytes:
    figure = Figure((4.8 * len(solution.cameras), 7.2), dpi=100, layout="constrained")
    columns = figure.subplots(2, len(solution.cameras), squeeze=False).T
    for (coverage, scatter), (name, camera) in zip(columns, solution.cameras.items(), strict=True):
        points, residuals = solution.of(name, solution.points_px), solution.of(name, solution.residuals_px)
        sizes = np.linalg.norm(residuals, axis=1)
        dots = coverage.scatter(*points.T, c=sizes, s=8, vmin=0)
        coverage.set(xlim=(0, camera.width_px), ylim=(camera.height_px, 0), aspect=1)
        coverage.set_title(f"{name}: points in {solution.views_used(name)} views")
        figure.colorbar(dots, label="residual (px)", shrink=0.7)
        scatter.plot(*residuals.T, ".", markersize=3, alpha=0.5)
        span = 1.1 * sizes.max() * np.array([-1, 1])
        scatter.set(xlim=span, ylim=-span, aspect=1, xlabel="x residual (px)", ylabel="y residual (px)")
        scatter.set_title(f"RMS {solution.rms_px(name):.3f} px")
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return png.getvalue()
