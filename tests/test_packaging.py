"""The package as users install it, used from a project that has all five of our top-level names."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from eyeshine.scenarios.running.provenance import eyeshine_digest

ROOT = Path(__file__).parents[1]
PARTS = ("hardware", "pipeline", "scenarios", "twin", "cli.py")
PIP = (sys.executable, "-m", "pip", "--quiet")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")
NOT_OURS = "raise SystemExit('the project was taken for Eyeshine')"
PROJECT = {
    **dict.fromkeys(
        ("hardware/__init__.py", "scenarios/__init__.py", "twin/__init__.py", "cli.py"), NOT_OURS
    ),
    "pipeline/__init__.py": "",
    "pipeline/mine.py": (
        "from eyeshine import Calibration, Capture, Registration\n"
        "class Mine:\n"
        "    def __init__(self, calibration: Calibration) -> None: ...\n"
        "    def register(self, capture: Capture) -> Registration:\n"
        "        return Registration([])\n"
    ),
    "one.yaml": "count: 1\nlimits: {registered_rate: {min: 1}}",
    "test_mine.py": "def test_the_fixture(twin):\n    assert twin.__module__.startswith('eyeshine.')\n",
    "typed.py": "from eyeshine import Registration\nreveal_type(Registration([]).faces)\n",
}


def run(*command, cwd=None, status=0):
    environment = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "MYPYPATH")}
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, env=environment)
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


@dataclass
class Venv:
    folder: Path

    def __post_init__(self):
        run(sys.executable, "-m", "venv", "--without-pip", self.folder)
        self.python, self.eyeshine = self.folder / "bin/python", self.folder / "bin/eyeshine"
        (self.packages,) = self.folder.glob("lib/*/site-packages")

    def install(self, *arguments):
        run(*PIP, "--python", self.python, "install", "--no-compile", *arguments)
        # Numba takes the checkout's compiled code for a source file of the same date.
        for cached in (path for part in PARTS for path in (ROOT / part).glob("**/__pycache__/*.nb[ic]")):
            source = cached.parents[1] / f"{cached.name.split('.')[0]}.py"
            if (installed := self.packages / "eyeshine" / source.relative_to(ROOT)).exists():
                shutil.copystat(source, installed)
                (installed.parent / "__pycache__").mkdir(exist_ok=True)
                shutil.copy(cached, installed.parent / "__pycache__")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the working tree as it is now, with the litter that running it leaves."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    git = ("git", "-c", "core.compression=0", "-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run(*git, *step, cwd=folder)
    (folder / "twin/__pycache__").mkdir()
    (folder / "twin/__pycache__/noise.kernel.nbi").write_text("litter")
    return folder


@pytest.fixture(scope="module")
def built(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "-d", folder, cwd=checkout)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


def test_the_archives_hold_every_model_asset_and_template_and_nothing_else(checkout, built):
    wanted = {
        *run("git", "ls-files", *PARTS, cwd=checkout).stdout.split(),
        "__init__.py",
        "__init__.pyi",
        "py.typed",
    }
    assert {".onnx", ".npz", ".html", ".jinja", ".yaml", ".frag"} <= {Path(name).suffix for name in wanted}
    with zipfile.ZipFile(built["wheel"]) as wheel, tarfile.open(built["sdist"]) as sdist:
        in_wheel = {name for name in wheel.namelist() if ".dist-info/" not in name}
        in_sdist = {each.name.partition("/src/")[2] for each in sdist if each.isfile()} - {""}
    assert in_wheel == in_sdist == {f"eyeshine/{name}" for name in wanted}


# One test for each, so that parallel workers never repeat an installation. The first fills Numba's cache.
@pytest.mark.parametrize("way", ["editable", "wheel", "sdist", "git"])
def test_a_project_with_the_same_five_names_can_use_it(way, checkout, built, tmp_path, tmp_path_factory):
    venv, project = Venv(tmp_path / "venv"), tmp_path / "project"
    (venv.packages / "shared.pth").write_text(sysconfig.get_path("purelib"))  # after its own packages
    sources = {"editable": ["--editable", ROOT], "git": [f"git+{checkout.as_uri()}"]}
    venv.install(*OFFLINE, "--ignore-installed", *(sources.get(way) or [built[way]]))
    for name, text in PROJECT.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)

    facts = (
        "import eyeshine, importlib.util, json\n"
        "from eyeshine.scenarios.running.provenance import eyeshine_digest\n"
        f"names = [name for name in {PARTS} if importlib.util.find_spec(name.removesuffix('.py'))]\n"
        "print(json.dumps([eyeshine.__path__[0], names, eyeshine_digest()]))"
    )
    package, other_names, digest = json.loads(run(venv.python, "-c", facts, cwd=tmp_path).stdout)
    assert Path(package) == (ROOT / "src" if way == "editable" else venv.packages) / "eyeshine"
    assert (other_names, digest) == ([], eyeshine_digest())
    assert (Path(package) / "py.typed").is_file()

    # Mine finds nobody, where Eyeshine's own would pass. A shard keeps the list of what the pipeline read.
    mine = ("--pipeline", "pipeline.mine:Mine")
    run(venv.eyeshine, "validate", "one.yaml", *mine, "--shard", "1/1", "--out", "out", cwd=project)
    result = json.loads((project / "out/cases.jsonl").read_text().splitlines()[1])["result"]
    assert [(each["error"], each["faces"][0]["status"]) for each in result["captures"]] == [(None, "missed")]
    read = {name for name, _ in result["sources"]}
    assert "pipeline/mine.py" in read
    assert not {name for name in read if (Path(package) / name.removeprefix("eyeshine/")).is_file()} - {
        *PROJECT
    }

    assert "1 passed" in run(venv.python, "-m", "pytest", "test_mine.py", cwd=project).stdout
    mypy = ("-m", "mypy", "--cache-dir", tmp_path_factory.getbasetemp() / "mypy", "typed.py")
    assert "list[eyeshine.pipeline.results.Face]" in run(venv.python, *mypy, cwd=project).stdout

    if way != "editable":
        (Path(package) / "pipeline/models/pupil.onnx").write_bytes(b"retrained")
        assert json.loads(run(venv.python, "-c", facts, cwd=tmp_path).stdout)[2] != digest


@pytest.mark.skipif(not os.environ.get("CI"), reason="installs every dependency again; .ci/run sets CI")
def test_the_wheel_validates_offline_without_any_extra(built, tmp_path):
    venv = Venv(tmp_path / "venv")
    venv.install(built["wheel"])
    assert not (venv.packages / "torch").exists()

    offline = ["unshare", "--net", "--map-root-user"]
    if run(*offline, "true", status=None).returncode:
        offline = []
    (tmp_path / "door.yaml").write_text(
        "rig: li\ncount: 2\nrecognition: {enrolled: 2}\nlimits: {rank1_rate: {min: 1}}"
    )
    arguments = ("validate", "quick", "door.yaml", "--out", "out", "--json", "--jobs", "1")
    done = run(*offline, venv.eyeshine, *arguments, cwd=tmp_path)
    assert [json.loads(line)["passed"] for line in done.stdout.splitlines()] == [True, True]
    for extra, arguments in {
        "train": "train --out m",
        "cluster": "validate --out o --scheduler 127.0.0.1:1",
    }.items():
        done = run(venv.eyeshine, *arguments.split(), cwd=tmp_path, status=3)
        assert f"pip install '.[{extra}]'" in done.stderr
