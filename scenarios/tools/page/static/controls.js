// The case's controls. Once the user has changed one, nothing else writes to it, so no answer undoes a keystroke.

import { byId, element, option } from "./dom.js";

const openTitles = new Set(["Pose"]);

// `edits` holds the text of each changed control by its key. `onEdit` is given a key and its new text.
export function showControls(groups, edits, onEdit) {
  byId("groups").replaceChildren(...groups.map((group) => groupOf(group, edits, onEdit)));
  byId("groups").inert = false;
  disableAbsentEyewear();
}

// For the controls that the user has not changed.
export function showTexts(texts) {
  for (const row of byId("groups").querySelectorAll(".control:not(.edited)")) {
    const input = row.lastChild;
    const text = texts[input.id] ?? textOf(input);
    if (text === textOf(input)) continue;
    for (const each of row.querySelectorAll("input, select")) each.value = text;
    input.checked = text === "true";
  }
}

export function showControlsOf(subject) {
  for (const group of byId("groups").querySelectorAll("[data-subject]")) {
    group.hidden = Number(group.dataset.subject) !== subject;
  }
}

function groupOf({ title, controls, subject }, edits, onEdit) {
  const rows = controls.map((control) => rowOf(control, edits[control.key], onEdit));
  const group = element("details", { open: openTitles.has(title) }, element("summary", {}, title), ...rows);
  group.ontoggle = () => (group.open ? openTitles.add(title) : openTitles.delete(title));
  if (subject !== null) group.dataset.subject = subject;
  return group;
}

function rowOf(control, edited, onEdit) {
  const { key, label, span } = control;
  const input = Object.assign(inputOf(control, edited ?? control.text), { id: key });
  const slider = span ? sliderOf(control, input.value) : "";
  const row = element("div", { className: "control" }, element("label", { htmlFor: key, title: key }, label));
  row.append(slider, input);
  row.classList.toggle("edited", edited !== undefined);
  row.oninput = ({ target }) => {
    if (target === slider) input.value = slider.value;
    else if (slider) slider.value = input.value;
    row.classList.add("edited");
    disableAbsentEyewear();
    onEdit(key, textOf(input));
  };
  return row;
}

function inputOf({ kind, options, may_be_blank }, text) {
  if (kind === "switch") return element("input", { type: "checkbox", checked: text === "true" });
  if (kind === "choice") {
    const blank = may_be_blank ? [option("", "auto")] : [];
    const select = element("select", {}, ...blank, ...options.map((each) => option(each)));
    return Object.assign(select, { value: text });
  }
  const typed = kind === "numbers" ? { type: "text" } : { type: "number", step: kind === "integer" ? 1 : "any" };
  return element("input", { ...typed, value: text, placeholder: may_be_blank ? "auto" : "" });
}

function sliderOf({ label, kind, span: [low, high] }, value) {
  const step = Math.max(10 ** Math.floor(Math.log10((high - low) / 50)), kind === "integer" ? 1 : 0);
  const min = Number((Math.ceil(low / step) * step).toPrecision(6));
  // The field beside it serves the keyboard, so Tab goes from number to number.
  return element("input", { type: "range", min, max: high, step, value, tabIndex: -1, title: label });
}

// A browser gives half a number, such as a lone minus sign, as empty. That must not pass for "auto".
function textOf(input) {
  if (input.type === "checkbox") return String(input.checked);
  return input.validity.badInput ? "?" : input.value;
}

function disableAbsentEyewear() {
  for (const kind of byId("groups").querySelectorAll("[id$='.eyewear.kind']")) {
    for (const other of kind.closest("details").querySelectorAll("input, select")) {
      other.disabled = other !== kind && kind.value === "none";
    }
  }
}
