"""Which side of a car a rig can be tried on."""

from collections.abc import Sequence
from typing import Any

from eyeshine.hardware.rig.description import Rig


def on_the_rigs_side(data: dict[str, Any], rigs: Sequence[Rig]) -> dict[str, Any]:
    """A camera by the mirror of a left-hand-drive car would be outside the door of a right-hand-drive one.

    So where a scenario varies `driver_side`, a rig that is not centred on the driver keeps to its own.
    """
    environment, rig = data.get("environment"), rigs[0]
    if not isinstance(environment, dict) or not isinstance(varied := environment.get("driver_side"), dict):
        return data
    if all(map(_is_centred, rigs)):
        return data
    return data | {"environment": environment | {"driver_side": {kind: [rig.driver_side] for kind in varied}}}


def _is_centred(rig: Rig) -> bool:
    places_mm = {tuple(camera.centre_mm.round()) for camera in rig.calibration.cameras.values()}
    return places_mm == {(-x, y, z) for x, y, z in places_mm}
