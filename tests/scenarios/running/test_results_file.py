"""`validate --recording --results`, and the lines that it shares with programs."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eyeshine import FrameSource
from eyeshine.scenarios.running import answers, results_file
from eyeshine.scenarios.running.checking import BadAnswer
from tests.answering import CAMERA, angles, box_of, truths_in, write_answers

STREAM = {
    "seed": 2,
    "count": 1,
    "rig": {"cameras": {"cam": CAMERA}},
    "sequence": {"captures": 4, "interval_s": 0.1},
}
STREAM["subjects"] = [{"distance_mm": 600, "yaw_deg": 10, "pitch_deg": 0}]
GOOD = '{"capture": 0, "faces": []}\n'


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stream")
    (folder / "stream.yaml").write_text(json.dumps(STREAM))
    subprocess.run(
        [Path(sys.executable).with_name("eyeshine"), "render", "stream.yaml", "--out", "take"],
        cwd=folder,
        check=True,
    )
    return folder / "take"


@pytest.fixture
def validate(eyeshine, take, tmp_path):
    def of(content, *more):
        (tmp_path / "a.jsonl").write_bytes(content.encode() if isinstance(content, str) else content)
        return eyeshine(
            "validate",
            "--recording",
            take,
            "--results",
            tmp_path / "a.jsonl",
            "--out",
            tmp_path / "out",
            "--json",
            *more,
        )

    return of


def test_what_run_writes_scores_as_the_method_itself(eyeshine, validate, take, tmp_path):
    scored = validate(eyeshine("run", "--backend", "replay", "--recording", take, "--json").out).lines[0]
    direct = eyeshine("validate", "--recording", take, "--out", tmp_path / "direct", "--json").lines[0]
    assert scored["metrics"] == pytest.approx(direct["metrics"], abs=2e-3)
    assert scored["metrics"]["registered_rate"] == 1 and not any("know" in each for each in scored["hints"])


def test_lines_may_be_missing_in_any_order_and_as_windows_saves_them(validate, take, tmp_path):
    path = write_answers(tmp_path / "all.jsonl", truths_in(take), lambda true, _: {"box_px": box_of(true)})
    lines = path.read_text().splitlines()
    lines[1] = re.sub(r"-?\d+\.\d+", r'"\g<0>"', lines[1])  # numbers as text
    text = "\r\n".join([lines[3], "", lines[0].replace('"capture": 0', '"capture": "000000"'), lines[1]])
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (result,) = validate(text.encode(encoding)).lines
        assert result["metrics"]["detected_rate"] == 0.75
        assert "1 of 4 captures have no line" in result["recording"]["warnings"][0]


def test_angles_alone_are_scored_against_a_tracker(validate, take, tmp_path):
    truths = truths_in(take)
    times_s = [json.loads((take / f"00000{n}/capture.json").read_text())["times_s"]["cam"] for n in truths]
    rows = [
        [time_s, *truth.faces[0].rig_from_head.as_angles()]
        for time_s, truth in zip(times_s, truths.values(), strict=True)
    ]
    np.savetxt(
        tmp_path / "truth.csv", rows, delimiter=",", header="time_s,yaw_deg,pitch_deg,roll_deg", comments=""
    )
    path = write_answers(
        tmp_path / "all.jsonl",
        truths,
        lambda true, _: {"box_px": box_of(true), **angles(true.rig_from_head.as_angles() + 2)},
    )
    assert validate(path.read_text(), "--truth", tmp_path / "truth.csv").lines[0]["metrics"][
        "pose_mae_deg"
    ] == pytest.approx(2)


def face(keys):
    return f'{{"capture": 1, "faces": [{{"box_px": [1, 2, 3, 4]}}, {{{keys}}}]}}'


BOX = '"box_px": [1, 2, 3, 4], '


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{'capture': 1}", "not JSON: Expecting property name"),
        ("{", "each answer must be on one line"),
        ("[]", 'expected {"faces": [...]}'),
        ('{"faces": []}', "capture is missing"),
        ('{"capture": 1.5, "faces": []}', "capture must be a whole number"),
        ('{"capture": 4, "faces": []}', "has no capture 4; its captures run from 0 to 3"),
        (GOOD, "capture 0 already has an answer, on line 1"),
        pytest.param("[" * 100_000, "nested too deeply", id="nested"),
        pytest.param(json.dumps({"faces": [{}] * 301}), "past the limit of 300", id="many"),
        (face(""), "faces[1]: a face needs box_px, landmarks_px or a position"),
        (face('"box_px": [1, 2, 3]'), "faces[1]: box_px must be a finite array of shape (4,)"),
        (face('"box_px": [1, 2, -3, 4]'), "has a side below zero"),
        (face('"position_mm": [1, 2, NaN]'), "position_mm must be a finite"),
        (face('"landmarks_px": [[1, 2], [3, 4]]'), "a list of 5, 68, 468 or 478 points [x, y], not 2 items"),
        (face('"landmarks_px": {"chin": [1, "NA"]}'), "landmarks_px: chin must be a finite"),
        (face(BOX + '"yaw_deg": 1, "pitch_deg": 2'), "roll_deg is missing"),
        (face(BOX + '"camera": "left"'), "camera must be cam, not 'left'"),
        (face(BOX + '"status": "fine"'), "status must be ok or degraded"),
        (face(BOX + '"embedding": [0, 0]'), "embedding is all zeros"),
    ],
)
def test_a_malformed_line_gets_its_file_number_and_cause(validate, tmp_path, line, cause):
    run = validate(f"{GOOD}\n{line}")
    assert run.status == 2 and f"{tmp_path / 'a.jsonl'}, line 3: " in run.err and cause in run.err


def test_size_limits(validate, monkeypatch):
    monkeypatch.setattr(results_file, "MAX_FILE_BYTES", 1000)
    assert "larger than the limit of 1,000 bytes" in validate(GOOD + " " * 1000).err
    for module in (answers, results_file):
        monkeypatch.setattr(module, "MAX_LINE_BYTES", 20)
    assert "line 1: longer than the limit of 20 bytes" in validate(GOOD).err


def test_it_needs_a_recording_and_no_other_pipeline(eyeshine, validate, tmp_path):
    assert "need --recording" in eyeshine("validate", "--results", "a.jsonl", "--out", tmp_path).err
    assert "give only one of" in validate(GOOD, "--method", "fused").err


LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=3)
    | st.sampled_from(["cam", "ok"])
)
NAMES = st.sampled_from(["left_eye", "cam", "nose", "\ud800"])
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=5) | st.dictionaries(NAMES, inner), max_leaves=10
)


@settings(max_examples=600)
@given(st.dictionaries(st.sampled_from(answers._FACE_KEYS), VALUES, max_size=2), VALUES)
def test_any_line_is_read_or_refused_by_name(keys, faults):
    line = json.dumps({"faces": [{"box_px": [1, 2, 3, 4]} | keys], "faults": None if keys else faults})
    with suppress(BadAnswer):
        (read,) = answers.read_answer(line, {"cam": FrameSource(camera="cam", band="nir")}).result.faces
        assert json.dumps(read.as_json(), allow_nan=False, ensure_ascii=False).encode()
