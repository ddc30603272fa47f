"""The reference head and its shape prior, widened so that real faces are not forced into the twin's."""

import numpy as np

from eyeshine.pipeline.training import loop

WIDENING = 1.3  # of every standard deviation
SMOOTH_SD_MM, SMOOTH_LENGTH_MM = 1.5, 30.0  # shapes that the twin never makes
LOCAL_SD_MM = 0.5
MODES = 80
# The points that fix the head frame, with the eyes standing for the corneas.
_FRAME_POINTS = (
    *(f"{side}_eye{part}" for side in ("right", "left") for part in ("", "_inner", "_outer")),
    *("nose_bridge", "nose_tip", "nose_base", "mouth_right", "mouth_left", "chin"),
)


def fit_reference(job: loop.Job, shapes_mm: np.ndarray, names: list[str], surface_mm: np.ndarray) -> None:
    mean, count = np.median(shapes_mm, axis=0), len(names)
    gaps = np.linalg.norm(mean[:, None] - mean, axis=2)
    unseen = SMOOTH_SD_MM**2 * np.exp(-0.5 * (gaps / SMOOTH_LENGTH_MM) ** 2) + LOCAL_SD_MM**2 * np.eye(count)
    to_head_frame = _without_rigid_motion(mean, [names.index(name) for name in _FRAME_POINTS])
    covariance = WIDENING**2 * np.cov(shapes_mm.reshape(len(shapes_mm), -1).T)
    covariance += to_head_frame @ np.kron(unseen, np.eye(3)) @ to_head_frame.T
    variances, directions = np.linalg.eigh(covariance)
    modes = (directions[:, ::-1] * np.sqrt(variances[::-1].clip(0)))[:, :MODES]
    arrays = {"mean_mm": mean, "modes_mm": modes.reshape(count, 3, MODES), "surface_mm": surface_mm}
    arrays = {key: value.astype(np.float32) for key, value in arrays.items()}
    loop.save_arrays(job, "reference_head", arrays | {"names": np.array(names)})


def _without_rigid_motion(mean_mm: np.ndarray, frame_points: list[int]) -> np.ndarray:
    """The linear map that puts a slightly changed shape back into the head frame, as that is defined."""
    count = len(mean_mm)
    turns = np.stack([np.cross(axis, mean_mm) for axis in np.eye(3)], -1)
    shifts = np.broadcast_to(np.eye(3), (count, 3, 3))
    chosen = np.isin(np.arange(count), frame_points)[:, None, None]
    fitted_turn = np.linalg.pinv((np.concatenate([turns, shifts], 2) * chosen).reshape(-1, 6))[:3]
    unturned = np.eye(3 * count) - turns.reshape(-1, 3) @ fitted_turn
    return unturned - shifts.reshape(-1, 3) @ (unturned[:3] + unturned[3:6]) / 2
