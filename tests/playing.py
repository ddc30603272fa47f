"""Cases played, and results scored, without a run round them."""

from eyeshine.pipeline.results import Registration
from eyeshine.scenarios.running.choosing import pipeline_named
from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.running.playing import play
from eyeshine.scenarios.running.twin_take import TwinTake
from eyeshine.scenarios.scoring.metrics import METRICS
from eyeshine.scenarios.scoring.moment import Moment
from eyeshine.scenarios.scoring.records import CaptureScore
from eyeshine.scenarios.scoring.scorer import score_of
from eyeshine.scenarios.scoring.scores import Scores
from eyeshine.twin.truth.captures import truth_of


def arrivals_of(case, flashes=True):
    return list(TwinTake.of(case).arrivals(lambda *_: flashes))


def moments_of(case, method="fused"):
    take = TwinTake.of(case)
    with pipeline_named(method).started(take.calibration, Isolation()) as session:
        return list(play(take, session))


def moment_of(shot, faces, method=None, capture=None):
    """`capture` takes the place of the shot's own."""
    truth = truth_of(shot.world, shot.capture.time_s, capture) if capture else shot.capture_truth
    return Moment(0, 0, 0.0, shot.calibration, capture or shot.capture, truth, Registration(faces), method)


def scored(shot, face, capture=None):
    return score_of(moment_of(shot, [face] if face else [], capture=capture)).faces[0]


def samples(name, *faces):
    return METRICS[name].samples(Scores([CaptureScore(0, 0, True, 0, list(faces))]))
