"""Whatever a pipeline gives is scored, its bias is told from its error, and its mix-ups are named."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyeshine import Options, Scenario, Transform
from eyeshine.hardware.face.landmarks import FIVE_POINTS, mirrored_name
from eyeshine.hardware.face.orders import ORDERS
from eyeshine.scenarios.running.recording_runner import RecordingTest, run_recording
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.tools.datasets.rendering import Dataset, write_dataset
from tests.answering import CAMERA, TILTED, angles, box_of, pose, truths_in, write_answers

SUBJECT = {"distance_mm": 800, "x_mm": {"uniform": [-90, 90]}, "y_mm": {"uniform": [-70, 30]}}
SUBJECT |= {
    f"{name}_deg": {"uniform": [-most, most]} for name, most in (("yaw", 40), ("pitch", 25), ("roll", 15))
}
Y_UP = Transform(np.diag([1.0, -1, -1]))


def rendered(folder, **keys):
    with Workers() as workers:
        write_dataset(Dataset(Scenario.of({"seed": 4} | keys)), folder, workers, None, None, print)
    return folder, truths_in(folder)


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    rig = {"cameras": {"cam": TILTED, "side": CAMERA | {"position_mm": [-200, 0, 0]}}}
    return rendered(tmp_path_factory.mktemp("take") / "take", count=10, rig=rig, subjects=[SUBJECT])


@pytest.fixture
def score(take, tmp_path):
    def of(face_of, recording=take):
        options = Options(results=write_answers(tmp_path / "answers.jsonl", recording[1], face_of))
        return run_recording(RecordingTest(recording[0]), options)[0]

    return of


def measured(outcome):
    return {name for name, value in outcome.metrics.items() if value is not None}


def test_boxes_alone(score):
    outcome = score(lambda true, _: {"box_px": box_of(true) * (1, 1, 0.8, 1)})
    assert (outcome.metrics["detected_rate"], outcome.metrics["registered_rate"]) == (1, 0)
    assert outcome.metrics["box_iou"] == pytest.approx(0.8, abs=0.01) and outcome.hints == []
    assert (
        outcome.unmeasured["pose_mae_deg"]
        == outcome.unmeasured["wrong_rate"]
        == "the pipeline gives no angles"
    )
    assert (
        outcome.unmeasured["landmark_nme"]
        == outcome.unmeasured["landmark_failure_rate"]
        == "the pipeline gives no landmarks_px"
    )


@pytest.mark.parametrize("box_px", [[0, 0, 240, 180], [0, 0, 30, 30], [118, 88, 4, 4]])
def test_a_box_that_is_not_round_the_face_is_a_false_one(score, box_px):
    metrics = score(lambda *_: {"box_px": box_px}).metrics
    assert (metrics["detected_rate"], metrics["false_face_rate"]) == (0, 1)


def test_angles_need_no_position_and_a_position_no_angles(score):
    turned = score(
        lambda true, _: {"box_px": box_of(true), **angles(true.rig_from_head.as_angles() + (3, 0, 0))}
    )
    assert turned.metrics["registered_rate"] == 1 and turned.metrics["yaw_mae_deg"] == pytest.approx(3)
    assert turned.unmeasured["position_error_mm"] == "the pipeline gives no position"
    placed = score(lambda true, _: {"position_mm": true.rig_from_head.translation_mm + (0, 3, 4)})
    assert placed.metrics["position_error_mm"] == pytest.approx(5) and "pose_mae_deg" not in measured(placed)


def test_a_gaze_is_scored_without_a_pose(score):
    outcome = score(lambda true, _: {"box_px": box_of(true), "gaze_rig_deg": true.gaze_rig_deg + (0, 2)})
    assert outcome.metrics["gaze_given_rate"] == 1 and outcome.metrics["gaze_rig_error_deg"] == pytest.approx(
        2
    )


def test_a_face_in_the_right_pixels_and_the_wrong_place_is_found_and_wrong(score):
    outcome = score(
        lambda true, _: pose(true.rig_from_head) | {"box_px": box_of(true), "position_mm": [0, 0, 3000]}
    )
    assert (outcome.metrics["detected_rate"], outcome.metrics["wrong_rate"]) == (1, 1)


def listed_as(count, true, camera):
    """Points that are not compared are far off."""
    points_px, true_px = np.full((count, 2), 9.0), true.points_in(camera)[0]
    for name, index in ORDERS[count].items():
        points_px[index] = true_px[name]
    return points_px


@pytest.mark.parametrize(("count", "compared"), [(5, 5), (68, 51), (468, 51), (478, 53)])
def test_the_usual_orders_in_a_named_camera(score, take, count, compared):
    outcome = score(
        lambda true, _: {"camera": "side", "landmarks_px": listed_as(count, true, "side") + (0.6, 0.8)}
    )
    corners_px = [
        [t.faces[0].landmarks_px["side"][f"{s}_eye_outer"] for s in ("left", "right")]
        for t in take[1].values()
    ]
    spans_px = np.linalg.norm(np.diff(corners_px, axis=1), axis=2)
    assert outcome.metrics["landmark_nme"] == pytest.approx(np.mean(1 / spans_px), rel=1e-3)
    assert len(outcome.study.scores.landmarks.by_name) == compared and outcome.hints == []


def test_the_truths_own_68_have_no_error(score):
    assert (
        score(lambda true, _: {"landmarks_px": true.ibug68.points_px["cam"]}).metrics["landmark_nme"] < 1e-4
    )


def test_every_landmark_that_shows_counts_and_no_other(score):
    def spoilt(is_spoilt):
        def face_of(true, _):
            own = true.landmarks_px["cam"].items()
            return {"landmarks_px": {name: at + 10 * is_spoilt(name, true) for name, at in own}}

        return score(face_of)

    chin = spoilt(lambda name, _: name == "chin_front")
    errors_mm = {name: each.error_mm for name, each in chin.study.scores.landmarks.by_name.items()}
    assert chin.metrics["landmark_nme"] > 0.005 and errors_mm.pop("chin_front") > 25 > 0.01 > max(
        errors_mm.values()
    )
    assert spoilt(lambda name, true: not true.visible["cam"][name]).metrics["landmark_nme"] < 1e-4


def test_a_landmarks_bias_is_a_shift_within_the_head(score):
    def face_of(true, cameras):
        tip_mm = true.landmarks_mm["nose_tip"] + true.rig_from_head.rotation @ (2, -6, 8)
        return {
            "landmarks_px": {name: true.landmarks_px["cam"][name] for name in FIVE_POINTS}
            | {"nose_tip": cameras["cam"].project(tip_mm)}
        }

    outcome = score(face_of)
    assert outcome.study.scores.landmarks.by_name["nose_tip"].bias_mm == pytest.approx([2, -6, 8], abs=1)
    assert outcome.metrics["landmark_nme_unbiased"] < 0.1 * outcome.metrics["landmark_nme"]


def test_a_turn_between_the_head_frames_is_told_from_the_error_and_not_forgiven(score):
    noise = np.random.default_rng(0)

    def face_of(true, _):
        return pose(true.rig_from_head @ Transform.from_angles(noise.normal((0, 7, -2), 0.5)))

    outcome = score(face_of)
    bias_deg = [outcome.metrics[f"{name}_bias_deg"] for name in ("yaw", "pitch", "roll")]
    assert bias_deg == pytest.approx([0, 7, -2], abs=0.4)
    assert 0.2 < outcome.metrics["pose_mae_unbiased_deg"] < 0.6 and outcome.metrics["pose_mae_deg"] > 2.9
    assert len(outcome.hints) == 1 and "constant bias" in outcome.hints[0]


def with_angles(change):
    return lambda true, _: {"box_px": box_of(true), **angles(change(true.rig_from_head.as_angles()))}


def with_position(change):
    return lambda true, _: (
        pose(true.rig_from_head) | {"position_mm": change(true.rig_from_head.translation_mm)}
    )


def with_box(change):
    return lambda true, _: {"box_px": change(box_of(true))}


def from_the_line_of_sight(true, cameras):
    local = cameras["cam"].camera_from_rig @ true.rig_from_head
    to_axis = Rotation.align_vectors([[0, 0, 1]], [local.translation_mm])[0].as_matrix()
    return {"box_px": box_of(true), **angles(Transform(to_axis) @ local)}


MIXUPS = {
    "its angles are in radians": with_angles(np.radians),
    "its roll has the wrong sign": with_angles(lambda deg: deg * (1, 1, -1)),
    "its yaw and pitch are swapped": with_angles(lambda deg: deg[[1, 0, 2]]),
    "radians, and that its yaw has the wrong sign": with_angles(lambda deg: np.radians(deg) * (-1, 1, 1)),
    "its rig frame has x right, y up and z toward the rig": lambda true, _: pose(Y_UP @ true.rig_from_head),
    "its head frame has x to the person's left, y up and z forward": lambda true, _: pose(
        true.rig_from_head @ Y_UP
    ),
    "its y and z have the wrong sign": with_position(lambda mm: mm * (1, -1, -1)),
    "its x and y are swapped": with_position(lambda mm: mm[[1, 0, 2]]),
    "its positions are in metres": with_position(lambda mm: mm / 1000),
    "its positions are in centimetres": with_position(lambda mm: mm / 10),
    "its angles are in the frame of the camera cam": lambda true, cameras: pose(
        cameras["cam"].camera_from_rig @ true.rig_from_head
    ),
    "its positions are in the frame of the camera side": lambda true, cameras: pose(
        cameras["side"].camera_from_rig @ true.rig_from_head
    ),
    "the line of sight of the camera cam": from_the_line_of_sight,
    "its gaze's pitch has the wrong sign": lambda true, _: (
        pose(true.rig_from_head) | {"gaze_deg": true.gaze_deg * (1, -1)}
    ),
    "its gaze_deg is in the rig frame": lambda true, _: (
        pose(true.rig_from_head) | {"gaze_deg": true.gaze_rig_deg}
    ),
    "box_px holds two corners": with_box(lambda box: [*box[:2], *(box[:2] + box[2:])]),
    "starts with its centre, and not its left and top, and that its pixels are shares": with_box(
        lambda box: np.divide([*(box[:2] + box[2:] / 2), *box[2:]], [240, 180] * 2)
    ),
    "its pixels are in the image of side": lambda true, _: {"landmarks_px": true.landmarks_px["side"]},
    "its pixels have x and y swapped": lambda true, _: {
        "landmarks_px": true.ibug68.points_px["cam"][:, ::-1]
    },
    "left and right swapped": lambda true, _: {
        "landmarks_px": {mirrored_name(n): at for n, at in true.landmarks_px["cam"].items()}
    },
    "the key 'yaw' (did you mean yaw_deg?)": lambda true, _: {"box_px": box_of(true), "yaw": 3},
    "the landmark 'nose'": lambda true, _: {"landmarks_px": {"nose": true.landmarks_px["cam"]["nose_tip"]}},
}


@pytest.mark.parametrize("words", MIXUPS)
def test_a_mixup_is_named(score, words):
    assert words in " ".join(score(MIXUPS[words]).hints)


def test_a_pose_in_metres_is_not_taken_for_no_face(score):
    outcome = score(with_position(lambda mm: mm / 1000))
    assert outcome.unmeasured["pose_mae_deg"] == "faces were given, but none on a person"


def test_it_is_named_through_a_bias_and_noise(score):
    noise = np.random.default_rng(1)

    def face_of(true, _):
        found = true.rig_from_head @ Transform.from_angles(noise.normal((0, 7, 0), 3))
        return {"box_px": box_of(true), **angles(found.as_angles() * (-1, 1, 1))}

    assert score(face_of).hints[0].endswith("It seems that its yaw has the wrong sign.")


@pytest.mark.parametrize("spread", [0, 3, 8, 20, 60])
def test_mere_noise_is_given_no_cause(score, spread):
    noise = np.random.default_rng(spread)

    def face_of(true, _):
        found = Transform.from_angles(
            noise.normal(true.rig_from_head.as_angles(), spread),
            noise.normal(true.rig_from_head.translation_mm, 5 * spread),
        )
        return pose(found) | {
            "gaze_deg": noise.normal(true.gaze_deg, spread),
            "landmarks_px": noise.normal(true.ibug68.points_px["cam"], spread / 4),
        }

    assert not any("It seems" in hint for hint in score(face_of).hints)


def test_each_of_several_people_gets_their_own_box(score, tmp_path):
    people = [{"distance_mm": mm, "x_mm": x, "y_mm": 0} for x, mm in ((-200, 900), (0, 1400), (250, 1100))]
    crowd = rendered(tmp_path / "crowd", count=1, rig={"cameras": {"cam": CAMERA}}, subjects=people)
    outcome = score(lambda true, _: {"box_px": box_of(true), **angles(true.rig_from_head)}, crowd)
    assert (outcome.metrics["detected_rate"], outcome.metrics["false_face_rate"]) == (1, 0)
    assert outcome.metrics["pose_mae_deg"] < 1e-6


def test_the_reports_open_with_the_hint_and_the_run_fails_uncorrected(eyeshine, take, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("limits.yaml").write_text("pose_mae_deg: {max: 3}\ngaze_error_deg: {max: 5}\n")

    def face_of(true, _):
        return {
            "landmarks_px": true.ibug68.points_px["cam"],
            **angles(np.radians(true.rig_from_head.as_angles())),
        }

    write_answers(Path("a.jsonl"), take[1], face_of)
    run = eyeshine(
        "validate", "--recording", take[0], "--results", "a.jsonl", "--limits", "limits.yaml", "--out", "out"
    )
    assert run.status == 1 and "radians" in run.out.splitlines()[1]
    assert "not measured: the pipeline gives no gaze" in run.out
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "radians" in page[: page.index("</header>")] and "<title>left_upper_lid_2: 0.0 mm off" in page
    assert "radians" in Path("out/junit.xml").read_text(encoding="utf-8")
    stored = json.loads(Path("out/results.json").read_text())["scenarios"][0]
    assert stored["landmarks"]["nose_tip"]["faces"] == 10 and "radians" in stored["hints"][0]


def test_compare_sees_worse_landmarks_and_lost_ones(eyeshine, take, tmp_path):
    faces = {
        "before": lambda true, _: {"landmarks_px": true.ibug68.points_px["cam"] + 0.3},
        "worse": lambda true, _: {"landmarks_px": true.ibug68.points_px["cam"] + 1},
        "lost": with_box(lambda box: box),
    }
    for name, face_of in faces.items():
        path = write_answers(tmp_path / f"{name}.jsonl", take[1], face_of)
        assert (
            eyeshine("validate", "--recording", take[0], "--results", path, "--out", tmp_path / name).status
            == 0
        )
    same, worse, lost = (eyeshine("compare", tmp_path / "before", tmp_path / name) for name in faces)
    assert (same.status, worse.status, lost.status) == (0, 1, 1)
    assert "landmark_nme" in worse.out.replace("\\", "") and "gave no landmarks" in lost.out
