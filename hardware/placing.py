"""Places and aims in the rig frame: x right, y down, z toward the person."""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from eyeshine.hardware.geometry import Transform, unit

_Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]
Point = tuple[_Coordinate, _Coordinate, _Coordinate]


def aimed(position_mm: ArrayLike, aim_at_mm: ArrayLike | None, roll_deg: float = 0.0) -> Transform:
    """`rig_from_part` of something that looks along its own z, and is upright but for its roll."""
    ahead = (
        np.array([0, 0, 1.0]) if aim_at_mm is None else unit(np.subtract(aim_at_mm, position_mm, dtype=float))
    )
    right = unit(np.cross([0, 1, 0], ahead)) if abs(ahead[1]) < 1 - 1e-9 else np.array([1.0, 0, 0])
    upright = Transform(np.column_stack([right, np.cross(ahead, right), ahead]), np.array(position_mm, float))
    return upright @ Transform.from_angles((0, 0, roll_deg))


def as_aim(rig_from_part: Transform, reach_mm: float) -> dict[str, object]:
    """The inverse of `aimed`, as the keys of a rig file."""
    position_mm, aim_at_mm = rig_from_part.apply(np.outer((0, reach_mm), (0, 0, 1))).tolist()
    roll_deg = (aimed(position_mm, aim_at_mm).inverse() @ rig_from_part).as_angles()[2]
    return {"position_mm": position_mm, "aim_at_mm": aim_at_mm, "roll_deg": float(roll_deg)}
