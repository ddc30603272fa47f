"""One moment's gaze zone, closed eyes and warnings, beside their truth (docs/events.md)."""

from statistics import fmean

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.face.truth import FaceTruth
from eyeshine.hardware.zones import ZoneMap
from eyeshine.pipeline.results import Face
from eyeshine.scenarios.scoring.moment import Moment
from eyeshine.scenarios.scoring.records import AttentionScore

CLOSED_BELOW_MM = 2.0  # CLOSED_SHARE leaves from 1.3 to 2 mm of the twin's people's openings


def attention_of(moment: Moment, true: FaceTruth | None, face: Face | None) -> AttentionScore | None:
    """None if neither the truth nor the pipeline has anything to say."""
    true_zone, are_closed = (true.zone, true.eyes_closed) if true else (None, None)
    if labels := moment.labels:
        is_labelled = moment.truth is None or true is moment.truth.faces[0]
        true_zone, are_closed = (labels.zone, labels.eyes_closed) if is_labelled else (None, None)
    score = AttentionScore(
        step=true.step if true else None,
        true_zone=true_zone,
        zone=_zone_of(face, moment.calibration) if face else None,
        true_eyes_closed=are_closed,
        eyes_closed=_eyes_closed_of(face) if face else None,
    )
    return None if score == AttentionScore() else score


def shared_states(moment: Moment) -> tuple[str, ...]:
    """Those on the answer itself, and on any face that matches nobody."""
    astray = (each for face in moment.result.faces if face not in moment.matched for each in face.states)
    return tuple(sorted({*moment.result.states, *astray}))


def _zone_of(face: Face, believed: Calibration) -> str | None:
    if face.zone is not None or not believed.zones:
        return face.zone
    origin_mm = face.origin_mm if face.eyes_mm is None else face.eyes_mm.mean(0)
    if origin_mm is None or (direction := face.gaze_direction) is None:
        return None
    return ZoneMap(believed.zones).zone_at(origin_mm, direction)


def _eyes_closed_of(face: Face) -> bool | None:
    if face.eyes_closed is not None:
        return bool(face.eyes_closed)
    return fmean(face.eye_openings_mm.values()) <= CLOSED_BELOW_MM if face.eye_openings_mm else None
