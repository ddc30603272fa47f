import json

RIG = """
count: 1
subjects: %s
rig:
  cameras: {cam: {band: nir, width_px: 128, height_px: 128, focal_px: 400, exposure_s: %s}}
  lights: {led: {at: cam, led_mw_per_sr: 2400, switching: strobe}}
  pattern: [{name: lit, lights: led}, {name: unlit}]
"""


def test_every_report_names_a_dark_or_burnt_frame_but_not_an_unlit_one(eyeshine, tmp_path):
    (tmp_path / "a.yaml").write_text(
        RIG % ("[{distance_mm: 1000}]", "{sweep: [0.0003, 0.0005, 0.006, 0.03]}")
    )
    printed = eyeshine("validate", tmp_path / "a.yaml", "--out", tmp_path / "out", "--jobs", 1).out
    assert json.loads((tmp_path / "out/results.json").read_text())["scenarios"][0]["warnings"] == [
        {"frame": "cam_lit", "fault": "nearly_black", "cases": 2, "share_of_cases": 0.5},
        {"frame": "cam_lit", "fault": "burnt_out", "cases": 1, "share_of_cases": 0.25},
    ]
    for report in (printed, (tmp_path / "out/report.html").read_text()):
        assert "the frame cam_lit is nearly black in 50 % of cases" in report


def test_an_empty_room_may_be_dark(eyeshine, tmp_path):
    (tmp_path / "a.yaml").write_text(RIG % ("[]", 0.0003))
    run = eyeshine("validate", tmp_path / "a.yaml", "--out", tmp_path / "out", "--jobs", 1, "--json")
    assert run.lines[0]["warnings"] == []
