import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyeshine.hardware.formats.time_tables import read_times_s
from eyeshine.hardware.formats.trajectory import read_trajectory
from eyeshine.hardware.support.errors import InputError

HEADING = "time_s,yaw_deg,pitch_deg,roll_deg"
TURNED = " ".join(map(str, Rotation.from_euler("YXZ", (20, 0, 0), degrees=True).as_quat()))


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        return tmp_path / "a.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADING},x_mm,y_mm,z_mm\n0,0,0,0,0,0,700\n0.5,20,0,0,10,0,700\n",
        "Take 3\n\nTime (ms);Roll [°];Pitch [°];Yaw [°];X (m);Y (m);Z (m);Note\r\n0;0;0;0;0;0;0,7\r\n500;0;0;20,0;0,01;0;0,7;hi\r\n",
        f"0 0 0 0.7 0 0 0 1\n0.5 0.01 0 0.7 {TURNED}\n",
        f"t x y z qx qy qz qw\n0 0 0 0.7 0 0 0 1\n0.5 0.01 0 0.7 {TURNED}\n",
        "Time;Yaw;Pitch;Roll;X;Y;Z\nms;°;°;°;mm;mm;mm\n0;0;0;0;0;0;700\n1.000,0;40;0;0;20;0;700\n",
        f"# ground truth\n# timestamp tx ty tz qx qy qz qw\n0 0 0 0.7 0 0 0 1\n0.5 0.01 0 0.7 {TURNED}\n",
    ],
)
def test_poses_as_people_save_them(saved, text):
    read = read_trajectory(saved(text))
    assert read.rotations_at(0.25).as_euler("YXZ", degrees=True) == pytest.approx([10, 0, 0])
    assert read.positions_at(0.25) == pytest.approx([5, 0, 700])


def test_nothing_is_known_beyond_the_ends_or_where_the_tracker_was_lost(saved):
    rows = [f"{n / 10}," + (",," if 4 <= n <= 6 else "1,2,3") for n in range(11)]
    read = read_trajectory(saved("\n".join([HEADING, *rows])))
    assert read.covers([-0.1, 0, 0.25, 0.3, 0.5, 1, 1.1]).tolist() == [
        False,
        True,
        True,
        True,
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADING}\n1,0,0,0\n0,0,0,0", "line 3: the times run backwards"),
        (f"{HEADING}\n0,0,0,0\n1,left,0,0", "line 3: yaw_deg: expected a number"),
        (f"{HEADING}\n0,0,0,0\n1,5,0,0,0", "line 3: has 5 values for 4 columns"),
        (f"{HEADING}\n0,0,0,0\n#REF!,0,0,0", "line 3: time_s: expected a number"),
        (f'{HEADING}\n0,0,0,0\n"1,250",0,0,0', "thousands or decimals"),
        ("time_s,yaw,pitch,roll\n0,0,0,0", "has no column yaw_deg"),
        ("0 0 0 0 0 0 0 1\n0.1 0 0 0 10 20 30 1", "line 2: the quaternion"),
        ("time,yaw_deg,pitch_deg,roll_deg\n102,0,0,0\n135,1,0,0", "name no unit.*0.0303 Hz.*time_ms"),
    ],
)
def test_a_bad_file_of_poses_names_the_place(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_trajectory(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "0\n0.5\n",
        "0\n0,5\n",
        "frame,time_ms\n0,0\n1,500\n",
        "cam0,cam1\n7,0\n8,0.5\n9,\n",
        "cam_id,frame_time\n0,3\n1,0\n1,0.5\n0,4\n",
        "#timestamp [ns],filename\n1700000000000000000,a.png\n1700000000500000000,b.png\n",
        "timestamp\n1700000000000\n1700000000500\n",
        "frame,time\n0,2024-01-02 10:00:00.0\n1,2024-01-02 10:00:00.5\n",
        "time_s,cam1\n0,1\n0.5,2\n",
        "time_s,cam0,cam1\n0,1,1\n0.2,2,\n0.5,3,2\n",
        "cam1,cam1_time_ms\n1,0\n2,500\n",
    ],
)
def test_times_as_people_save_them(saved, text):
    assert np.diff(read_times_s(saved(text), "cam1")) == pytest.approx([0.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "timestamp\n102\n135\n169\n",
            "would come at 0.0299 Hz; head their column timestamp_s, timestamp_ms",
        ),
        ("102\n135\n169\n", "name no unit"),
        ("time\n20000000000\n20000033333\n", "name no unit"),  # microseconds since a start
        ("time\n45000.5\n45000.5000004\n", "name no unit"),  # a spreadsheet's days
        ("frame,cam1\n0,1\n1,2\n", "holds frame numbers"),
    ],
)
def test_times_of_no_clear_unit_are_asked_about(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_times_s(saved(text), "cam1")


@pytest.mark.parametrize("text", ["time_s\n0\n60\n", "time\n2024-01-02 10:00:00\n2024-01-02 10:01:00\n"])
def test_slow_frames_are_taken_if_their_unit_is_named(saved, text):
    assert np.diff(read_times_s(saved(text), "cam1")) == [60]


@pytest.mark.parametrize("column", ["pupil_mm", "Gaze pitch (rad)", "distance_mm", "air_c"])
def test_a_scenario_refuses_a_column_that_names_a_setting(saved, scenario_of, column):
    scenario, rows = "subjects: [{trajectory: a.csv}]", "\n0,0,0,0,1\n1,5,0,0,1\n"
    saved(f"{HEADING},frame{rows}")
    scenario_of(scenario)
    saved(f"{HEADING},{column}{rows}")
    with pytest.raises(InputError, match=f"cannot set {column[:4].lower()}"):
        scenario_of(scenario)
