"""The advice on one camera's own keys, each with its reason."""

import numpy as np

from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.hardware.support.words import listed
from eyeshine.scenarios.tools.rig_matching.camera_match import CameraMatch
from eyeshine.scenarios.tools.rig_matching.estimators import least_noise
from eyeshine.scenarios.tools.rig_matching.findings import KeyAdvice, to_two_digits
from eyeshine.scenarios.tools.rig_matching.fitting import fitted_keys
from eyeshine.scenarios.tools.rig_matching.gaps import Gap
from eyeshine.scenarios.tools.rig_matching.keys import HIDE_NOISE, FittedKey, value_of, with_keys
from eyeshine.scenarios.tools.rig_matching.measures import LIGHT, MEASURES
from eyeshine.scenarios.tools.rig_matching.signatures import evident_keys

_QUICK_PEOPLE = 2


def sensor_advice(match: CameraMatch) -> tuple[list[KeyAdvice], RigCamera]:
    """With the camera as advised. The fit is to the frame that gives the most measures."""
    camera, faces = match.camera, match.faces
    darkest = float(np.median([min(view.darkest for view in face.views.values()) for face in faces]))
    changes = evident_keys(camera, [face.first.head.pixels for face in faces], darkest)
    start = with_keys(camera, {path: value for path, (value, _) in changes.items()})
    frame = max(match.sources, key=lambda name: sum(len(face.views[name].readings) for face in faces))

    def trial(tried: RigCamera, is_quick: bool) -> dict[str, Gap]:
        return match.gaps(tried, frame, _QUICK_PEOPLE if is_quick else None)

    fitted, rivals = fitted_keys(start, trial, {"sensor.black_level": darkest})
    for key, value in fitted.items():
        without = with_keys(start, {other.path: own for other, own in fitted.items() if other != key})
        because = [_purpose(key, trial(without, False)), key.caveat]
        if others := [each.path for each in rivals[key] if each not in fitted]:
            because.append(f"Changing {listed(others, 'or')} instead would do nearly as well.")
        if key.path in HIDE_NOISE and _shows_no_noise(match, frame):
            because.append("The recording shows no noise at all, so other values would hide it too.")
        changes[key.path] = to_two_digits(value), " ".join(filter(None, because))
    advice = [
        KeyAdvice(f"cameras.{match.name}.{path}", now, value, because)
        for path, (value, because) in changes.items()
        if value != (now := camera.bit_depth if path == "bits" else value_of(camera, path))
    ]
    return advice, with_keys(camera, {path: value for path, (value, _) in changes.items()})


def _purpose(key: FittedKey, gaps_without: dict[str, Gap]) -> str:
    moved = [name for name in key.moves if name in gaps_without]
    clear = [name for name in moved if gaps_without[name].is_clear]
    labels = [MEASURES["level" if name == LIGHT else name].label for name in clear or moved]
    return f"For the {listed(labels)}." if labels else ""


def _shows_no_noise(match: CameraMatch, frame: str) -> bool:
    view = match.faces[0].views[frame]
    return view.readings.get("shade_noise", np.inf) * view.head.full_scale < 1.01 * least_noise(
        view.head.pixels
    )
