import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from eyeshine.hardware.documents import _types
from eyeshine.hardware.rig.description import Rig
from eyeshine.scenarios.scenario import Header
from eyeshine.scenarios.scoring.pose_metrics import METRICS
from eyeshine.scenarios.scoring.recognition_metrics import RECOGNITION_METRICS
from eyeshine.twin.scene import Scene

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S)


def keys(model):
    for name, field in model.model_fields.items():
        yield name
        for kind in _types(field.annotation):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from keys(kind)


def test_every_setting_and_metric_is_documented():
    pages = [*(ROOT / "docs").glob("*.md"), ROOT / "hardware/rig.example.yaml"]
    words = {word for page in pages for word in re.findall(r"\w+", page.read_text(encoding="utf-8"))}
    assert {*keys(Scene), *keys(Rig), *keys(Header), *METRICS, *RECOGNITION_METRICS} - words == set()


def test_every_path_in_the_docs_exists():
    missing = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("[pt]*/*/README.md")]:
        text = page.read_text(encoding="utf-8")
        named = re.findall(
            r"`((?:hardware|pipeline|scenarios|twin|tests|src|examples|benchmarks)/[\w./-]*)`", text
        )
        linked = re.findall(r"\]\(([\w./-]+)[#)]", text)
        paths = [*(ROOT / name for name in named), *(page.parent / name for name in linked)]
        missing += [(page.name, str(path)) for path in paths if not path.exists()]
    assert missing == []


def test_the_example_scenario_loads(scenario_of):
    assert len(scenario_of(blocks("scenarios.md", "yaml")[0])) == 30


@pytest.mark.parametrize(
    ("index", "printed"), [(0, r"0 ok \["), (1, r"True \[0\]\nFalse \[0\]\nFalse \[0\]")]
)
def test_the_python_examples_run(eyeshine, tmp_path, monkeypatch, capfd, index, printed):
    monkeypatch.chdir(tmp_path)
    eyeshine("render", "quick", "--case", 0, "--out", "out/recording")
    exec(blocks("pipeline.md", "python")[index], {})
    assert re.match(printed, capfd.readouterr().out)
