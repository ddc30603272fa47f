"""A drive as constructed truth, and pipelines that answer it well or badly. Nothing is rendered."""

from dataclasses import replace

import numpy as np

from eyeshine import Face, Registration, Transform
from eyeshine.hardware.capture import Capture, Frame
from eyeshine.hardware.face.events import Event
from eyeshine.hardware.face.truth import FaceTruth, Truth
from eyeshine.hardware.formats.recording import RecordingWriter, truth_files
from eyeshine.scenarios.scoring.moment import Moment
from eyeshine.scenarios.scoring.scorer import score_of
from tests.rigs import nir, rig_of, tiny

RIG = rig_of({"cameras": {"cam": tiny(nir())}, "zones": "car"})
EVENTS = (Event("distracted", 4, 8, 3.5, 0), Event("microsleep", 12, 14, 2, 0))
LIMITS = {
    "event_detected_rate": {"min": 0.95},
    "event_latency_s": {"max": 3.5},
    "false_events_per_hour": {"max": 0},
}
TIMES_S = np.arange(140) * 0.1
ON_TIME = {"distracted": [(7, 8.5)], "microsleep": [(13, 99)]}


def pose_of(subject=0, yaw_deg=0):
    return Transform.from_angles((yaw_deg, 0, 0), (300 * subject, 0, 700))


def truth_at(time_s, events=EVENTS, people=1):
    is_away, is_asleep = 4 <= time_s < 8, 12 <= time_s < 14
    zone = None if is_asleep else "lap" if is_away else "road"
    step = "lids closed" if is_asleep else f"look at {zone}"
    faces = [
        FaceTruth(pose_of(at, 40 * is_away), at, zone=zone, step=step, lids_closed=float(is_asleep))
        for at in range(people)
    ]
    return Truth(faces, events=tuple(each for each in events if each.is_open_at(time_s)))


def raised_at(time_s, spans_s):
    """`spans_s` are by name."""
    return tuple(name for name, own in spans_s.items() if any(a <= round(time_s, 6) < b for a, b in own))


def answering(spans_s=ON_TIME, **changes):
    """A pipeline that has the pose, zone and lids of everyone right, and warns of the first person."""

    def answer(time_s, truth):
        faces = [
            Face(each.rig_from_head, zone=each.zone, eyes_closed=each.eyes_closed) for each in truth.faces
        ]
        return Registration([replace(faces[0], states=raised_at(time_s, spans_s), **changes), *faces[1:]])

    return answer


def drive(answer, events=EVENTS, times_s=TIMES_S, people=1, case=0, faulty=lambda time_s: False):
    """Its scores, as they come from the captures one by one."""
    scores = []
    for number, time_s in enumerate(times_s):
        truth, fault = truth_at(time_s, events, people), "no frame" if faulty(time_s) else None
        result = Registration([]) if fault else answer(time_s, truth)
        moment = Moment(case, number, time_s, RIG.calibration, None, truth, result, continues=number > 0)
        scores.append(score_of(replace(moment, fault=fault)))
    return scores


def write_recording(folder, times_s=TIMES_S, with_truth=False, breaks=()):
    writer = RecordingWriter(folder, RIG.calibration)
    for number, time_s in enumerate(times_s):
        frames = {name: Frame(np.zeros((32, 32), np.uint8), float(time_s)) for name in RIG.schedule.sources}
        capture = Capture(frames, RIG.schedule.sources, number > 0 and number not in breaks)
        writer.add(capture, RIG.calibration, truth_files(truth_at(time_s)) if with_truth else {})
    writer.finish()
    return folder
