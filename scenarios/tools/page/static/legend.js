// Says what each colour and mark means, and lets each be hidden.

import { byId, element } from "./dom.js";

const COLOURS = { truth: "#4ce06c", fused: "#ff6bff", paper: "#39d5ff" };
const OWN_COLOUR = "#ffd23f";
const LAYERS = {
  box: "⌜ box",
  pose: "∟ head axes",
  landmarks: "+ landmarks",
  pupils: "○ pupils",
  gaze: "╌ gaze",
  glare: "· where glare falls",
  labels: "names",
  burnt: "burnt out, in red",
};

const hidden = new Set(["box", "gaze", "glare"]);
let owners = "";
let wasBoxOffered = false;

export const colourOf = (owner) => COLOURS[owner] ?? OWN_COLOUR;
export const isShown = (name) => !hidden.has(name);

export function showLegend({ readout }) {
  const hasTruth = readout.methods[0].verdict.grade !== "unknown";
  const names = [...(hasTruth ? ["truth"] : []), ...readout.methods.map((each) => each.method)];
  if (!wasBoxOffered && readout.methods[0].claims["Yaw, pitch, roll"] === "not given") {
    hidden.delete("box"); // it may be all that the pipeline gives
    [wasBoxOffered, owners] = [true, ""];
  }
  if (owners === names.join()) return;
  owners = names.join();
  const layers = Object.entries(LAYERS).filter(([layer]) => hasTruth || layer !== "glare");
  byId("legend").replaceChildren(
    ...names.map((name) => entry(name, `■ ${name}`, colourOf(name))),
    ...layers.map(([layer, words]) => entry(layer, words, "")),
  );
}

function entry(name, words, color) {
  const onchange = ({ target }) => (target.checked ? hidden.delete(name) : hidden.add(name));
  const box = element("input", { type: "checkbox", checked: isShown(name), onchange });
  return element("label", { style: { color } }, box, words);
}
