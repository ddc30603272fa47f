// The explorer: what the controls say, and what each of them does to it. showing.js brings the screen to match.

import { byId, onPress, option } from "./dom.js";
import { showControlsOf } from "./controls.js";
import { offerFiles } from "./files.js";
import { Showing } from "./showing.js";

export function explore({ scenarios, scenario, case: index }) {
  const showing = new Showing();
  const { wanted } = showing;

  function chooseScenario(number, caseNumber) {
    const { name, description, cases, method } = scenarios[number];
    document.title = `Eyeshine: ${name}`;
    byId("about").textContent = description;
    byId("cases").textContent = `Case, 0 to ${cases - 1}`;
    Object.assign(byId("case"), { max: cases - 1, value: caseNumber });
    byId("case").parentElement.hidden = cases === 1;
    byId("method").replaceChildren(...[...new Set([method, "fused", "paper"])].map((each) => option(each)));
    wanted.choice = { scenario: number, case: String(caseNumber), rig_text: null, edits: {} };
    wanted.method = method;
    showing.openCase();
  }

  function keepEdits(isKept) {
    const edits = Object.entries(wanted.choice.edits).filter(([key]) => isKept(key.startsWith("rig.")));
    wanted.choice.edits = Object.fromEntries(edits);
  }

  function look(change) {
    Object.assign(wanted, { seeksWorst: false, isWorstPerson: false }, change);
    showing.refresh();
  }

  for (const part of document.querySelectorAll(".exploring")) part.hidden = false;
  byId("worst").hidden = false;
  byId("scenario").replaceChildren(...scenarios.map((each, number) => option(number, each.name)));
  byId("scenario").value = scenario;
  byId("scenario").parentElement.hidden = scenarios.length === 1;

  byId("scenario").onchange = ({ target }) => chooseScenario(Number(target.value), 0);
  byId("case").oninput = ({ target }) => {
    wanted.choice.case = target.value;
    keepEdits((isOfRig) => isOfRig);
    showing.openCase();
  };
  byId("reset").onclick = () => {
    Object.assign(wanted.choice, { rig_text: null, edits: {} });
    showing.openCase();
  };
  byId("method").onchange = ({ target }) => {
    wanted.method = target.value;
    // What was the worst for one method need not be for another, so it is sought again.
    if (wanted.isWorstPerson) wanted.subject = null;
    if (wanted.why) Object.assign(wanted, { seeksWorst: true, why: "", subject: null });
    showing.changeCase();
  };
  offerFiles(() => showing.question(), (text) => {
    wanted.choice.rig_text = text;
    keepEdits((isOfRig) => !isOfRig);
    showing.openCase();
  });

  byId("compare").onchange = ({ target }) => look({ compares: target.checked });
  byId("capture").oninput = ({ target }) => look({ capture: Number(target.value), isPlaying: false, why: "" });
  byId("worst").onclick = () => look({ seeksWorst: true, isPlaying: false, subject: null });
  byId("play").onclick = () => {
    const isAtEnd = wanted.capture === Number(byId("capture").max) && !wanted.isPlaying;
    look({ isPlaying: !wanted.isPlaying, capture: isAtEnd ? 0 : wanted.capture, why: "" });
  };
  onPress(byId("people"), (value) => {
    showControlsOf(Number(value));
    look({ subject: Number(value) });
  });
  onPress(byId("tabs"), () => showing.refresh());

  chooseScenario(scenario, index);
}
