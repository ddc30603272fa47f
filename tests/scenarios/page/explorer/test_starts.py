import json
from pathlib import Path

import pytest

from eyeshine import Options
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.tools.page.explorer.starts import starts_in

(STORED,) = sorted((Path(__file__).parents[3] / "stored").glob("**/results.json"))[:1]


def test_a_report_is_opened_with_its_own_method_unless_another_is_given(tmp_path):
    results = json.loads(STORED.read_text())
    for method in ("paper", "theirs:Code"):
        for scenario in results["scenarios"]:
            scenario["options"]["method"] = method
        (tmp_path / "results.json").write_text(json.dumps(results))
        assert starts_in(str(tmp_path), None, Options("fused"))[0].options.method == "fused"
        if method == "paper":
            assert starts_in(str(tmp_path / "report.html"), None, None)[0].options.method == "paper"
    with pytest.raises(InputError, match="add --pipeline theirs:Code"):
        starts_in(str(tmp_path), None, None)


def test_a_hunts_folder_opens_with_each_failure(tmp_path):
    with pytest.raises(InputError, match="neither results"):
        starts_in(str(tmp_path), None, None)
    for name in ("report.html", "02-ok_rate.yaml", "01-wrong_rate.yaml"):
        (tmp_path / name).write_text("count: 1\nmethod: paper")
    for reference in (tmp_path, tmp_path / "report.html"):
        found = [(each.scenario.name, each.options.method) for each in starts_in(str(reference), None, None)]
        assert found == [("01-wrong_rate", "paper"), ("02-ok_rate", "paper")]


def test_scenarios_for_two_methods_are_not_run_as_one(eyeshine, tmp_path):
    (tmp_path / "saved.yaml").write_text("method: paper")
    run = eyeshine("validate", tmp_path / "saved.yaml", "quick", "--out", tmp_path / "out", "--jobs", 1)
    assert (run.status, "saved.yaml is for paper and quick is for fused" in run.err) == (2, True)
