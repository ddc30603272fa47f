import pytest

from eyeshine.hardware.support.documents import Document
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.tools.page.explorer.editing import CaseChoice, EditedCase
from eyeshine.scenarios.tools.page.explorer.starts import Start


@pytest.fixture
def edited(tmp_path):
    """A scenario's first case, with the text of some controls changed."""

    def edit(text, edits=None, method="fused", **choice):
        scenario = Scenario(Document.parse(tmp_path / "case.yaml", text.encode()), "case")
        return EditedCase([Start(scenario, Options(method))], CaseChoice(edits=edits or {}, **choice))

    return edit
