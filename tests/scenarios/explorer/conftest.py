import pytest

from eyeshine.hardware.documents import Document
from eyeshine.scenarios.explorer.editing import CaseChoice, EditedCase
from eyeshine.scenarios.explorer.starts import Start
from eyeshine.scenarios.runner import Options
from eyeshine.scenarios.scenario import Scenario


@pytest.fixture
def edited(tmp_path):
    """A scenario's first case, with the text of some controls changed."""

    def edit(text, edits=None, method="fused", **choice):
        scenario = Scenario(Document.parse(tmp_path / "case.yaml", text.encode()), "case")
        return EditedCase([Start(scenario, Options(method))], CaseChoice(edits=edits or {}, **choice))

    return edit
