"""The package as a user installs it, outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(not os.environ.get("CI"), reason="installs every dependency again; .ci/run sets CI")
def test_the_wheel_validates_offline_without_any_extra(tmp_path):
    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": ""}
        )

    pip = (sys.executable, "-m", "pip", "--quiet")
    assert run(*pip, "wheel", "--no-deps", Path(__file__).parents[1]).returncode == 0
    assert run(sys.executable, "-m", "venv", "--without-pip", "new").returncode == 0
    assert (
        run(*pip, "--python", "new/bin/python", "install", "--no-compile", *tmp_path.glob("*.whl")).returncode
        == 0
    )
    assert not list(tmp_path.glob("new/lib/*/site-packages/torch"))

    offline = ["unshare", "--net", "--map-root-user"]
    offline *= run(*offline, "true").returncode == 0
    (tmp_path / "door.yaml").write_text(
        "rig: li\ncount: 2\nrecognition: {enrolled: 2}\nlimits: {rank1_rate: {min: 1}}"
    )
    done = run(
        *offline,
        "new/bin/eyeshine",
        "validate",
        "quick",
        "door.yaml",
        "--out",
        "out",
        "--json",
        "--jobs",
        "1",
    )
    assert [json.loads(line)["passed"] for line in done.stdout.splitlines()] == [True, True], done.stderr
    for extra, arguments in {
        "explore": "explore",
        "train": "train --out m",
        "cluster": "validate --out o --scheduler 127.0.0.1:1",
    }.items():
        done = run("new/bin/eyeshine", *arguments.split())
        assert (done.returncode, f"pip install '.[{extra}]'" in done.stderr) == (3, True)
