"""What a report on a user's pipeline says first."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from eyeshine.hardware.support.words import listed
from eyeshine.scenarios.scoring.metrics import METRICS
from eyeshine.scenarios.scoring.mixups.axes import angle_mixup, gaze_mixup, position_mixup
from eyeshine.scenarios.scoring.scores import Need, Scores

_NOTABLE_BIAS_DEG, _NOTABLE_GAIN = 3.0, 0.85  # assumed
_KELVIN_OFFSETS_K = (260.0, 290.0)
_MAX_UNREAD_NAMED = 8
_UNCORRECTED = (
    "That would explain the errors, and was not corrected. Eyeshine takes degrees, millimetres and pixels, "
    "with x right, y down and z away from the rig (docs/conventions.md)."
)


def hints_on(scores: Scores) -> Iterator[str]:
    """Sentences. With `--align`, the alignment has its own check of the frames."""
    of_angles = angle_mixup(scores.faces) if Need.CLOCK in scores.has else ()
    of_positions = position_mixup(scores.faces) if Need.CLOCK in scores.has else ()
    mixups = {
        "pixels": _of_pixels(scores),
        "angles": of_angles,
        "positions": of_positions,
        "gazes": (*gaze_mixup(scores.faces, "gaze_deg"), *gaze_mixup(scores.faces, "gaze_rig_deg")),
        "temperatures": _of_temperatures(scores),
    }
    for noun, words in mixups.items():
        if words:
            yield f"Check the pipeline's {noun}. It seems that {', and that '.join(words)}."
    if any(mixups.values()):
        yield _UNCORRECTED
    if not of_angles:
        yield from _of_bias(scores)
    if unread := list(dict.fromkeys(name for each in scores.captures for name in each.unread)):
        more = [f"{len(unread) - _MAX_UNREAD_NAMED} more"] * (len(unread) > _MAX_UNREAD_NAMED)
        named = listed([*unread[:_MAX_UNREAD_NAMED], *more], "or")
        yield f"Eyeshine does not know, and did not score, {named}."


def _of_pixels(scores: Scores) -> tuple[str, ...]:
    """A stray result can fit by chance, so it takes half of the captures that have any."""
    answered = sum(
        bool(each.false_faces) or any(f.status != "missed" for f in each.faces) for each in scores.captures
    )
    counts = Counter(words for each in scores.captures for words in each.pixel_mixups)
    return tuple(words for words, count in counts.items() if 2 * count >= answered)


def _of_temperatures(scores: Scores) -> tuple[str, ...]:
    errors_k = [error_k for each in scores.temperatures for error_k in each.errors_k.values()]
    is_kelvin = errors_k and _KELVIN_OFFSETS_K[0] < np.median(errors_k) < _KELVIN_OFFSETS_K[1]
    return ("they are in kelvin, and not in °C",) if is_kelvin else ()


def _of_bias(scores: Scores) -> Iterator[str]:
    bias, error_deg = scores.pose_bias, METRICS["pose_mae_deg"].of(scores)
    if Need.CLOCK not in scores.has or bias is None or error_deg is None:
        return
    if (
        np.linalg.norm(bias.angles_deg) > _NOTABLE_BIAS_DEG
        and bias.unbiased_mae_deg < _NOTABLE_GAIN * error_deg
    ):
        yaw, pitch, roll = bias.angles_deg
        yield (
            "The pipeline's head frame has a constant bias: it is turned from Eyeshine's by "
            f"yaw {yaw:+z.1f}°, pitch {pitch:+z.1f}° and roll {roll:+z.1f}°. pose_mae_deg is {error_deg:.2f} "
            f"with that, and pose_mae_unbiased_deg is {bias.unbiased_mae_deg:.2f} without it."
        )
