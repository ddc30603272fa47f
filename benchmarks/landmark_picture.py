"""Draws the manual's picture of the landmarks: python -m benchmarks.landmark_picture > docs/landmarks.svg"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from eyeshine.hardware.face.orders import IBUG_68, ORDERS
from eyeshine.pipeline.reference import reference_head
from eyeshine.scenarios.report.landmarks import face_sketch, reference_points_mm

STYLE = """
path { fill: none; stroke: #999; stroke-width: .3 } .leader { stroke: #9bd }
text { font: 4.6px sans-serif } .number { font-size: 3px; text-anchor: middle }
"""


def dot(name: str, colour: str = "#2a6fb0") -> str:
    x_mm, y_mm = reference_points_mm()[name]
    return f'<circle cx="{x_mm:.1f}" cy="{y_mm:.1f}" r="1" fill="{colour}"/>'


def own_points() -> Iterator[str]:
    """Those of the middle are named on one side, and those of the person's left on the other."""
    names, places_mm = reference_head().names, reference_points_mm()
    middle, left = (
        [n for n in names if "right" not in n and ("left" in n) == side] for side in (False, True)
    )
    for own, x_mm, anchor in ((middle, -98, "end"), (left, 104, "start")):
        labels_mm = [(x_mm, y_mm) for y_mm in np.linspace(-58, 118, len(own))]
        order = linear_sum_assignment(cdist([places_mm[name] for name in own], labels_mm))[1]  # none cross
        for name, (_, y_mm) in zip(own, np.take(labels_mm, order, 0), strict=True):
            yield '<path class="leader" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>'.format(
                *places_mm[name], x_mm * 0.99, y_mm
            )
            yield f'<text x="{x_mm}" y="{y_mm + 1.4:.1f}" text-anchor="{anchor}">{name}</text>'
    yield from map(dot, middle + left)


def numbered_points() -> Iterator[str]:
    for index, name in enumerate(IBUG_68):
        x_mm, y_mm = reference_points_mm()[name]
        yield dot(name, "#2a6fb0" if name in ORDERS[68] else "#aaa")
        y_mm += 3.9 if "lower" in name else -1.6
        yield f'<text class="number" x="{x_mm:.1f}" y="{y_mm:.1f}">{index}</text>'


def picture() -> str:
    sketch = f'<path d="{face_sketch()}"/>'
    return "\n".join(
        [
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="-142 -88 466 216">',
            f'<style>{STYLE}</style><rect x="-142" y="-88" width="466" height="216" fill="white"/>',
            sketch,
            *own_points(),
            f'<g transform="translate(242)">{sketch}',
            *numbered_points(),
            "</g></svg>",
        ]
    )


if __name__ == "__main__":
    print(picture())
