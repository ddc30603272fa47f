"""Nothing leaves the machine, and a read-only installation runs.

Each test has namespaces of its own, so even a dependency that tried could reach nothing.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
UNSHARE = ["unshare", "--map-root-user", "--net", "--mount"]

# One process runs them all, to save the time of starting. Its workers are traced too.
COMMANDS = """
import sys
from eyeshine import cli

for line in sys.argv[1:]:
    sys.argv = ["eyeshine", *line.split()]
    try:
        cli.main()
    except SystemExit as stop:
        assert stop.code == 0, line

import distributed, onnx, onnxscript, Phidget22.Phidget, serial, torch, trimesh
"""
PROGRAM = """
import eyeshine
assert eyeshine.run_scenario("one.yaml").metrics["registered_rate"] == 1
"""
OWN = "import onnxruntime\nfrom eyeshine.pipeline.api import create_pipeline"  # a user's import comes first


@pytest.fixture
def isolated(needs, tmp_path):
    needs(shutil.which("unshare"), "util-linux")
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("needs leave to make namespaces")
    (tmp_path / "home").mkdir()
    (tmp_path / "tmp").mkdir()
    # Nothing is inherited, since ORT_DISABLE_TELEMETRY or CI would keep onnxruntime quiet by itself.
    variables = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": ROOT,
        "HOME": tmp_path / "home",
        "TMPDIR": tmp_path / "tmp",
    }

    def run(*command):
        done = subprocess.run(
            [*UNSHARE, *command], cwd=tmp_path, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.mark.parametrize("program", [COMMANDS, PROGRAM], ids=["commands", "a program"])
def test_no_network_call_is_made_and_no_telemetry_is_kept(program, isolated, needs, tmp_path):
    needs(shutil.which("strace"), "strace")
    (tmp_path / "one.yaml").write_text(
        "count: 1\nsubjects: [{distance_mm: 900, yaw_deg: 0, pitch_deg: 0, roll_deg: 0}]"
    )
    (tmp_path / "own.py").write_text(OWN)
    commands = [
        "validate one.yaml --out built-in",
        "validate one.yaml --out own --pipeline own:create_pipeline",
        "compare built-in own",
        "render one.yaml --out take",
        "run --backend replay --recording take",
        "detect --band thermal take/000000/thermal.png",
        "gallery enroll ada --gallery people.db --recording take",
    ]
    trace = [
        "strace",
        "--follow-forks",
        "--seccomp-bpf",
        "--trace=connect,sendto,sendmsg,sendmmsg",
        "--output=calls",
    ]
    isolated(*trace, sys.executable, "-c", program, *commands)

    calls = (tmp_path / "calls").read_text()
    assert "exited with 0" in calls
    kept = [path for folder in ("home", "tmp") for path in (tmp_path / folder).rglob("*") if path.is_file()]
    unexplained = [
        path for path in kept if not re.search("matplotlib|numba", str(path.relative_to(tmp_path)))
    ]
    assert (re.findall(".*AF_INET.*", calls), unexplained) == ([], [])


KERNEL = """
import numpy as np
import eyeshine.scenarios.tools.validating.scenarios
from eyeshine.scenarios.report.plots import as_png, new_figure
from eyeshine.twin.rendering.ray_fan import rays_toward

assert as_png(new_figure(1)) and rays_toward(np.zeros(3, "f4"), np.ones((1, 3), "f4"))[1] > 1.7
print(rays_toward.stats.cache_path)
"""


def test_a_read_only_installation_runs_with_no_home_and_shuns_a_shared_cache(isolated, tmp_path):
    spare = tmp_path / "tmp/eyeshine-numba-0"
    spare.mkdir()
    spare.chmod(0o777)
    lock = 'for folder in "$2" "$HOME"; do mount --bind -o ro "$folder" "$folder"; done; exec "$0" -c "$1"'
    assert isolated("sh", "-ec", lock, sys.executable, KERNEL, ROOT) == "None\n"
    assert list(spare.iterdir()) == []


def test_a_cache_folder_that_others_can_write_is_passed_over(tmp_path, monkeypatch):
    from eyeshine.hardware.support.compiling import compiled

    (tmp_path / "shared").mkdir()
    (tmp_path / "shared").chmod(0o777)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "shared"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert Path(compiled()(lambda: 1).stats.cache_path).parent == tmp_path / f"eyeshine-numba-{os.getuid()}"


def test_every_kernel_is_cached_in_that_way():
    sources = [
        path for package in ("twin", "pipeline", "scenarios") for path in (ROOT / package).rglob("*.py")
    ]
    assert [path.name for path in sources if "cache=True" in path.read_text(encoding="utf-8")] == []
