import re
from pathlib import Path

from eyeshine.scenarios.report.reasons import SENTENCES, reason_sentence

DOCS = Path(__file__).parents[3] / "docs"


def documented_codes():
    for page in DOCS.glob("*.md"):
        for table in re.findall(r"^\| (?:Reason|Refusal) \|.*\n((?:\|.*\n)+)", page.read_text(), re.M):
            for row in table.splitlines():
                yield from re.findall(r"`(\w+)(?::NAME)?`", row.split("|")[1])


def test_every_documented_code_has_a_sentence():
    codes = set(documented_codes())
    assert {"poor_fit", "dead_camera", "no_depth"} <= codes <= set(SENTENCES)


def test_a_sentence_names_its_camera():
    assert reason_sentence("dead_camera:left {0}").startswith("The frames of camera left {0} are blank.")


def test_a_users_own_reason_is_kept():
    assert "my_code" in reason_sentence("my_code")
    assert reason_sentence("The hat is too large.") == "The hat is too large."
