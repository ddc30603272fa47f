// The case's controls. Once the user has changed one, nothing else writes to it, so no answer undoes a keystroke.

import { byId, element, option } from "./dom.js";

const openTitles = new Set(["Pose"]);
const FREE_TEXT = new Set(["target", "words"]); // kinds whose options are only offers

// `edits` holds the text of each changed control by its key. `onEdit` is given a control and its new text.
export function showControls(groups, edits, onEdit) {
  const focused = document.activeElement?.id;
  byId("groups").replaceChildren(...groups.map((group) => groupOf(group, edits, onEdit)));
  byId("groups").inert = false;
  if (focused) byId(focused)?.focus({ preventScroll: true });
  disableAbsentEyewear();
}

// For the groups' titles, and the controls that the user has not changed.
export function showTexts({ texts, details }) {
  byId("groups").querySelectorAll("summary > span").forEach((span, at) => (span.textContent = details[at]));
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

function groupOf({ title, detail, controls, subject }, edits, onEdit) {
  const rows = controls.map((control) => rowOf(control, edits[control.key], onEdit));
  const summary = element("summary", {}, title, element("span", {}, detail));
  const group = element("details", { open: openTitles.has(title) }, summary, ...rows);
  group.ontoggle = () => (group.open ? openTitles.add(title) : openTitles.delete(title));
  if (subject !== null) group.dataset.subject = subject;
  return group;
}

function rowOf(control, edited, onEdit) {
  const { key, label, kind, span } = control;
  const input = Object.assign(inputOf(control, edited ?? control.text), { id: key });
  const aid = span ? sliderOf(control, input.value) : FREE_TEXT.has(kind) ? menuOf(control, input.value) : "";
  const row = element("div", { className: "control" }, element("label", { htmlFor: key, title: key }, label));
  row.append(aid, input);
  row.classList.toggle("edited", edited !== undefined);
  row.oninput = ({ target }) => {
    if (target === aid) input.value = aid.value;
    else if (aid) aid.value = input.value;
    row.classList.add("edited");
    disableAbsentEyewear();
    onEdit(control, textOf(input));
  };
  return row;
}

function inputOf(control, text) {
  const { kind, blank } = control;
  if (kind === "switch") return element("input", { type: "checkbox", checked: text === "true" });
  if (kind === "choice") return menuOf(control, text);
  const isText = kind === "numbers" || FREE_TEXT.has(kind);
  const typed = isText ? { type: "text" } : { type: "number", step: kind === "integer" ? 1 : "any" };
  return element("input", { ...typed, value: text, placeholder: blank });
}

function menuOf({ label, options, blank }, value) {
  const offered = [...(blank ? [option("", blank)] : []), ...options.map((each) => option(each))];
  return Object.assign(element("select", { ariaLabel: label }, ...offered), { value });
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
