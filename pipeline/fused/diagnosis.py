"""When the cameras do not agree on a face: which fault of the rig explains that, and the fit without it."""

from dataclasses import dataclass

import numpy as np

from eyeshine.hardware.rig.faults import stale_camera
from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.fused.fit import Fit, LandmarkView, fit_head
from eyeshine.pipeline.fused.parameters import SLACK, CamerasByName, HeadState, Suspicion
from eyeshine.pipeline.fused.verdict import MAX_MISFIT, MIN_DRIFT_DEG, has_drifted
from eyeshine.pipeline.reference import reference_head

MAX_SIZE_RATIO = 1.2  # of a head to the mean adult's, either way: over three standard deviations
# By how much a fault with more freedom must lower the cost. Chosen on a development seed.
CLEARLY_BETTER, FAR_BETTER = 12.0, 45.0


@dataclass(frozen=True, eq=False)
class Diagnosis:
    fit: Fit
    views: list[LandmarkView]  # those that the fit rests on
    reasons: tuple[str, ...] = ()


def fit_and_diagnose(
    cameras: CamerasByName, start: HeadState, views: list[LandmarkView], known_shape: Array | None = None
) -> Diagnosis:
    """A sound rig takes one fit. Otherwise each fault is fitted in turn, and the cheapest is believed."""
    plain = fit_head(cameras, start, views, known_shape)
    names = plain.head.cameras
    if len(names) < 2 or not _is_suspect(plain):
        return Diagnosis(plain, views)

    def suspecting(suspicion: Suspicion) -> Fit:
        return fit_head(cameras, start, views, known_shape, suspicion)

    # Between two cameras nothing says which is at fault; the one nearer the rig's origin is then trusted.
    by_trust = sorted(names, key=lambda name: float(np.linalg.norm(cameras[name].centre_mm)))
    suspects = by_trust[1:] if len(names) == 2 else by_trust
    turned = min((suspecting(Suspicion("turned", (name,))) for name in suspects), key=_cost)
    all_turned = suspecting(Suspicion("turned", tuple(by_trust[1:]))) if len(names) > 2 else turned
    moved = {name: suspecting(Suspicion("moved", (name,))) for name in suspects}
    scaled = suspecting(Suspicion("scale"))

    odd_one = min(moved, key=lambda name: _cost(moved[name]))
    if _cost(moved[odd_one]) < min(_cost(all_turned), _cost(scaled)) - FAR_BETTER:
        others = [view for view in views if view.camera != odd_one]
        reason = stale_camera(odd_one) if len(names) > 2 else "cameras_disagree"
        return Diagnosis(fit_head(cameras, moved[odd_one].head, others, known_shape), others, (reason,))
    if _cost(all_turned) < _cost(turned) - FAR_BETTER:
        turned = all_turned
    if _is_implausible(1 + scaled.head.values[SLACK][0]) and _cost(scaled) < _cost(turned) + CLEARLY_BETTER:
        # Two cameras that have turned toward each other make a head look too small as well.
        could_be_drift = len(names) == 2 and _cost(turned) < _cost(scaled) + CLEARLY_BETTER
        reasons = ("calibration_scale", "calibration_drift") if could_be_drift else ("calibration_scale",)
        return Diagnosis(scaled, views, reasons)
    return Diagnosis(turned if has_drifted(turned) else plain, views)


def _cost(fit: Fit) -> float:
    return fit.cost if np.isfinite(fit.cost) else np.inf


def _is_suspect(fit: Fit) -> bool:
    head, mean_mm = fit.head, reference_head().mean_mm
    size = np.sqrt(head.shape_mm.var(0).sum() / mean_mm.var(0).sum())
    drift_deg = np.degrees(np.abs(head.values[head.drift]).max())
    is_sound = (
        drift_deg < 0.7 * MIN_DRIFT_DEG and max(fit.misfits) < MAX_MISFIT and not _is_implausible(size**1.5)
    )
    return not is_sound


def _is_implausible(size_ratio: float) -> bool:
    return not 1 / MAX_SIZE_RATIO < size_ratio < MAX_SIZE_RATIO
