import json
import math
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyeshine.hardware.calibration import Calibration
from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.errors import InputError
from eyeshine.hardware.support.files import atomically

PAPER = read_rig().calibration
TEXT = PAPER.model_dump_json(indent=2)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("  ", "\t").encode(),
        TEXT.replace("0.0018", "18e-4").replace("640", "640.0").encode(),
    ],
    ids=["plain", "mark", "utf-16", "windows", "tabs", "exponent"],
)
def test_a_calibration_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "é rig.json").write_bytes(content)
    assert Calibration.read(tmp_path / "é rig.json").model_dump() == PAPER.model_dump()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fx_px": -1}, r"line \d+: cameras.nir2.fx_px: should be greater than 0"),
        ({"fx_px": "wide"}, "nir2.fx_px: should be a valid number"),
        ({"fx_px": True}, "nir2.fx_px: true is not"),
        ({"fx": 1000}, "nir2.fx: unknown key; did you mean fx_px"),
        ({"translation_mm": [0.113, 0, 0]}, "nir2.translation_mm .* metres"),
        ({"translation_mm": [113, 0]}, r"nir2.translation_mm\[2\]: is missing"),
        ({"k1": -5}, "nir2: the distortion .* folds back"),
    ],
)
def test_a_bad_calibration_is_named_by_file_and_key(tmp_path, change, message):
    data = json.loads(TEXT)
    data["cameras"]["nir2"] |= change
    (tmp_path / "rig.json").write_text(json.dumps(data, indent=2))
    with pytest.raises(InputError, match=f"rig.json.*{message}"):
        Calibration.read(tmp_path / "rig.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\na: 2\n", "line 2: .*duplicate key"),
        (b"a: [1, 2\nb: 3\n", "line 2"),
        (b"a: caf\xe9\n", "UTF-8"),
        (b"a: !!python/object/apply:os.getcwd []\n", "constructor"),
        (b"a: &loop [*loop]\n", "past the limit"),
        (b"[" * 5000, "past the limit"),
        (b"a: " + b"1" * 1_000_000, "larger than"),
        (
            b"a0: &a0 [1]\n"
            + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (i + 1, i + 1, i, i) for i in range(60)),
            "past the limit",
        ),
    ],
    ids=["duplicate", "syntax", "latin-1", "object", "loop", "deep", "large", "bomb"],
)
def test_unreadable_documents(tmp_path, content, message):
    (tmp_path / "bad.yaml").write_bytes(content)
    with pytest.raises(InputError, match=re.compile(f"bad.yaml.*{message}", re.S)):
        Document.read(tmp_path / "bad.yaml")


@given(st.integers(0, len(TEXT)), st.text(" \n\t:{}[],-&*!#\"'|>%?0e.\0", min_size=1, max_size=4))
def test_any_damage_gives_a_calibration_or_a_message(tmp_path_factory, at, junk):
    path = tmp_path_factory.mktemp("fuzz") / "rig.json"
    path.write_text(TEXT[:at] + junk + TEXT[at:])
    try:
        first, second, _ = Calibration.read(path).cameras.values()
        assert math.dist(first.centre_mm, second.centre_mm) > 10
    except InputError as error:
        assert "rig.json" in str(error)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "kept").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomically(tmp_path / "kept") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept", "old")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"a": 1,\n "a": 2}', "line 2: .*duplicate key"),
        ('{"a": ' + "[" * 20 + "]" * 20 + "}", "past the limit"),
    ],
)
def test_json_is_held_to_the_same_rules_as_yaml(text, words):
    with pytest.raises(InputError, match=words):
        Document.parse(Path("a.json"), text.encode())


def test_a_fault_in_json_has_its_line():
    document = Document.parse(Path("a.json"), b'{"a": 1e-05,\n "b": [2,\n NaN, null]}')
    assert str(document.error(["b", 1], "is odd")) == "a.json, line 3: b[1]: is odd"
    plain = Document.parse(Path("a.json"), b'{"a": 1e-05,\n "b": [2,\n 3]}')
    assert plain.data == {"a": 1e-05, "b": [2, 3]} and "line 3" in str(plain.error(["b", 1], "is odd"))
    assert str(Document.parse(Path("a.json"), b'{"a"\n: 1}').error(["a"], "is odd")).endswith("a: is odd")
