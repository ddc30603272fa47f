"""The drawing of a mid-size car, in the rig frame, for a rig's zones and the twin's cabin. All assumed."""

from functools import cache
from typing import Literal

from eyeshine.hardware.zones import Zone

DriverSide = Literal["left", "right"]
CarZones = Literal["car", "right_hand_car"]

EYES_MM = (0.0, 0.0, 700.0)  # of a driver of median stature, who faces along -z
MIDDLE_X_MM = -370.0  # of a left-hand-drive car
ROAD = "road"
# In a left-hand-drive car. A window's zone is what lies beyond it, so that a door mirror comes first.
_BOXES_MM = {
    ROAD: ((0, -200, -19_300), (14_500, 6200, 0)),
    "cluster": ((0, 270, -20), (300, 130, 0)),
    "display": ((-370, 260, 80), (260, 170, 0)),
    "rear_mirror": ((-370, -75, 180), (250, 80, 0)),
    "driver_mirror": ((560, 170, 80), (190, 130, 0)),
    "passenger_mirror": ((-1300, 170, 80), (190, 130, 0)),
    "driver_window": ((3000, 0, 0), (0, 1800, 3400)),
    "passenger_window": ((-3000, 100, -100), (0, 900, 1000)),
    "passenger": ((-740, 0, 790), (160, 220, 200)),
    "glovebox": ((-740, 450, 60), (400, 200, 0)),
    "console": ((-370, 560, 440), (220, 0, 240)),
    "lap": ((0, 600, 200), (420, 0, 420)),
    "passenger_footwell": ((-740, 850, -50), (450, 0, 450)),
    "rear_seat": ((-740, 150, 1500), (600, 600, 0)),
}


def outboard(side: DriverSide) -> int:
    """The sign of x toward the driver's door."""
    return 1 if side == "left" else -1


@cache
def car_zones(side: DriverSide) -> dict[str, Zone]:
    return {
        name: Zone(at_mm=(outboard(side) * x, y, z), size_mm=size_mm, on_task=name == ROAD)
        for name, ((x, y, z), size_mm) in _BOXES_MM.items()
    }
