"""Each page's commands are run in order, as its reader would, but on fewer cases and against stand-ins.

A YAML block whose first line is a comment with a file's name is written to that file.
"""

import importlib.util
import itertools
import json
import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pytest
import typer.main

from eyeshine import Document, FlashSequencer, Scenario, cli
from eyeshine.hardware.real import v4l2
from eyeshine.scenarios.running import workers
from eyeshine.scenarios.tools.calibrating import views as calibration_footage
from eyeshine.scenarios.tools.page.explorer.service import Explorer
from tests.stand_ins import readers_files
from tests.stand_ins.v4l2 import UvcStandIn

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "pipeline/models/README.md"]
RUN_WHOLE_ELSEWHERE = ("rig-tutorial.md", "ci-tutorial.md")
# Training takes hours, and a cluster must be started first.
ONLY_PARSED = re.compile(r"eyeshine train|EYESHINE_MODELS=|--scheduler")
JUDGING = ("validate", "merge", "hunt")


def steps(page):
    """Each is (None, a line of shell) or (a file's name, its text)."""
    for language, text in re.findall(r"```(\w*)\n(.*?)```", page.read_text(encoding="utf-8"), re.S):
        if language == "sh":
            yield from ((None, line) for line in text.replace("\\\n", " ").splitlines() if line.strip())
        elif named := re.match(r"# ([\w.-]+\.yaml)\n", text):
            yield named[1], text


def arguments_of(line):
    """None unless the program is eyeshine."""
    words = itertools.dropwhile(
        lambda word: "=" in word, shlex.split(line.partition(" > ")[0], comments=True)
    )
    return list(words) if Path(next(words, "")).name == "eyeshine" else None


def is_run(line):
    return arguments_of(line) is not None and not ONLY_PARSED.search(line)


def parse(arguments, is_whole):
    """A command that is named in a sentence need not be whole, but its options must exist."""
    command, arguments = typer.main.get_command(cli.app), list(arguments)
    while hasattr(command, "commands") and arguments and not arguments[0].startswith("-"):
        command = command.commands[arguments.pop(0)]
    known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    assert {word for word in arguments if word.startswith("--")} <= {*known, "--help"}
    if is_whole:
        command.make_context("eyeshine", arguments)


def check_names(line):
    """Of the Makefile's targets, the package's extras and the benchmarks."""
    for target in re.findall(r"^make (\w+)", line):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text(), line
    for extra in re.findall(r"pip install '\.\[(\w+)]'", line):
        assert (
            extra in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
        )
    for module in re.findall(r"python -m ([\w.]+)", line):
        assert importlib.util.find_spec(module), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_parses(page, monkeypatch):
    monkeypatch.setenv("EYESHINE_GALLERY", "people.db")
    text, lines = page.read_text(encoding="utf-8"), [line for name, line in steps(page) if not name]
    subprocess.run(["bash", "-n"], input="\n".join(lines), text=True, check=True)
    in_sentences = re.findall(r"`((?:eyeshine|make|pip|python) [^`]*)`", text)
    for line in lines + in_sentences:
        check_names(line)
        if (arguments := arguments_of(line)) is not None:
            parse(arguments, is_whole=line in lines)
    for source in re.findall(r"```python\n(.*?)```", text, re.S):
        compile(source, page.name, "exec")


def cut(data, values):
    """So many values of each sweep."""
    if isinstance(data, dict):
        return {key: value[:values] if key == "sweep" else cut(value, values) for key, value in data.items()}
    return [cut(each, values) for each in data] if isinstance(data, list) else data


@pytest.fixture
def few_cases(monkeypatch):
    whole = Scenario.__init__

    def with_few_cases(self, document, reference, seed=None):
        if document.data is not readers_files.LOOKING_ABOUT:
            is_scripted = "'script':" in str(document.data)
            data = cut(document.data, 1 if is_scripted else 2) | {"count": 1}
            if is_scripted or data.get("sequence", {}).get("captures", 1) > 2:
                data["sequence"] = data.get("sequence", {}) | {"captures": 2}
            document = Document(document.source, data)
        whole(self, document, reference, seed)

    monkeypatch.setattr(Scenario, "__init__", with_few_cases)
    monkeypatch.setattr(workers, "usable_cores", lambda: 1)


def shortened(arguments):
    words = [
        path
        for word in arguments
        for path in (sorted(map(str, Path().glob(word))) if "*" in word else [word])
    ]
    given = dict(itertools.pairwise(words))
    fewer = {"--case": 0, "--budget": 2}
    words = [fewer.get(before, word) for before, word in zip(["", *words], words, strict=False)]
    if given.get("--backend") == "real":
        words += {"run": ["--captures", 2], "calibrate": ["--views", 6]}.get(words[0], [])
    return words


@pytest.fixture
def show(monkeypatch):
    """Every V4L2 path opens one stand-in, which shows the next of the given pictures for each capture."""
    state, noise = {}, itertools.cycle([np.uint8(0), np.uint8(1)])
    camera = UvcStandIn([("GREY", (480, 640), 30)], lambda: state["picture"] ^ next(noise))
    capture = FlashSequencer.capture

    def advancing(self):
        if camera.is_open:
            state["picture"] = next(state["pictures"])
        return capture(self)

    monkeypatch.setattr(v4l2, "Node", lambda path: camera.open())
    monkeypatch.setattr(FlashSequencer, "capture", advancing)
    monkeypatch.setattr(calibration_footage, "VIEW_INTERVAL_S", 0)
    yield lambda pictures: state.update(picture=pictures[0], pictures=itertools.cycle(pictures))
    assert not camera.is_open


def is_a_verdict(arguments, run):
    """So few cases may miss a limit. The reports must then be there, and hold no failure of the pipeline."""
    if arguments[0] not in JUDGING:
        return arguments[0] == "compare" and "the later run misses its limits" in run.out
    out = Path(arguments[arguments.index("--out") + 1])
    results = json.loads((out / "results.json").read_text()) if arguments[0] != "hunt" else {"scenarios": []}
    return (out / "report.html").is_file() and not any(each["errors"] for each in results["scenarios"])


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page.name not in RUN_WHOLE_ELSEWHERE
        and any(is_run(line) for name, line in steps(page) if not name)
    ],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_a_pages_commands_run(page, eyeshine, few_cases, show, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Explorer, "serve", lambda self: None)  # it starts, and stops at once
    for name, text in steps(page):
        if name:
            Path(name).write_text(text, encoding="utf-8")
        elif exported := re.match(r"export (\w+)=(\S+)", text):
            monkeypatch.setenv(*exported.groups())
        elif is_run(text):
            arguments = shortened(arguments_of(text))
            readers_files.provide(map(str, arguments))
            if arguments[0] == "doctor" or "real" in arguments:
                is_board = arguments[0] == "calibrate"
                show(
                    readers_files.board_views(readers_files.CHESS)
                    if is_board
                    else [readers_files.face("nir")]
                )
            run = eyeshine(*arguments)
            if " > " in text:
                Path(text.partition(" > ")[2].split()[0]).write_text(run.out)
            assert run.status == 0 or (run.status == 1 and is_a_verdict(arguments, run)), f"{text}\n{run}"
