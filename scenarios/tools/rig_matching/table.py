"""One frame's measures: recorded, rendered, and rendered as advised."""

import numpy as np

from eyeshine.hardware.rig.cameras import RigCamera
from eyeshine.scenarios.tools.rig_matching.camera_match import CameraMatch
from eyeshine.scenarios.tools.rig_matching.findings import FrameLikeness, MeasureRow
from eyeshine.scenarios.tools.rig_matching.gaps import Gap
from eyeshine.scenarios.tools.rig_matching.measures import LIGHT, MEASURES, names_for


def frame_likeness(match: CameraMatch, frame: str, advised: RigCamera, light_factor: float) -> FrameLikeness:
    """`light_factor` is by how much the advice changes that frame's light."""
    now, later = _judged(match, frame, match.camera, 1.0), _judged(match, frame, advised, light_factor)
    rows, unmeasured = [], {}
    for name in names_for(match.sources[frame]):
        if name not in now:
            unmeasured[name] = (name == "level" and match.why_no_level(frame)) or MEASURES[name].lacks
            continue
        # Each double is scaled as its own recorded face is to the middle one, which takes out the place.
        recorded = float(np.nanmedian([face.views[frame].readings.get(name, np.nan) for face in match.faces]))
        (gap, differs), (gap_left, still_differs) = now[name], later.get(name, (None, now[name][1]))
        least, middle, most = (recorded * np.exp(np.percentile(-gap.log_ratios, [0, 50, 100]))).tolist()
        as_advised = recorded * float(np.exp(-gap_left.middle)) if gap_left else None
        rows.append(MeasureRow(name, recorded, middle, (least, most), differs, as_advised, still_differs))
    distance_mm = float(
        np.median([np.linalg.norm(face.camera_from_head.translation_mm) for face in match.faces])
    )
    captures = sorted(face.capture for face in match.faces)
    return FrameLikeness(frame, match.name, captures, round(distance_mm, -1), rows, unmeasured)


def _judged(
    match: CameraMatch, frame: str, camera: RigCamera, light_factor: float
) -> dict[str, tuple[Gap, bool]]:
    """Whether each gap is clear. The level is judged by the light behind it, as the advice is."""
    gaps = match.gaps(camera, frame)
    judged = {name: (gap, gap.is_clear) for name, gap in gaps.items()}
    if level := match.level_gap(camera, frame, light_factor):
        judged["level"] = level, (gaps[LIGHT].less(light_factor) if LIGHT in gaps else level).is_clear
    return judged
