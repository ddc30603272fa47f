// Bars along an axis of time: the lights and exposures of a capture, or the events of a stream.

import { byId, element } from "./dom.js";

export function showTimeline(id, timeline) {
  byId(id).hidden = !timeline;
  if (!timeline) return byId(id).replaceChildren();
  const { start_ms, end_ms, rows, notes, ticks, key } = timeline;
  const percent = (timeMs) => (100 * (timeMs - start_ms)) / (end_ms - start_ms);
  const meanings = Object.entries(key).flatMap(([kind, words]) => [element("i", { className: kind }), words]);
  const marks = ticks.map(([timeMs, words]) =>
    element("span", { className: "tick", style: { left: `${percent(timeMs)}%` } }, words),
  );
  byId(id).replaceChildren(
    ...rows.map(({ name, bars }) => row(name, bars.map((each) => bar(each, percent, key)))),
    row("time", marks),
    element("div", { className: "key" }, ...meanings),
    ...(notes.length ? [element("p", {}, notes.join(" "))] : []),
  );
}

function row(name, marks) {
  const lane = element("div", { className: "lane" }, ...marks);
  return element("div", { className: "row" }, element("span", { title: name }, name), lane);
}

function bar({ kind, start_ms, end_ms, label }, percent, key) {
  const left = Math.min(percent(start_ms), 99.8);
  const style = { left: `${left}%`, width: `${percent(end_ms) - percent(start_ms)}%` };
  const title = `${label || key[kind]}: from ${start_ms.toFixed(1)} to ${end_ms.toFixed(1)} ms`;
  const className = percent(end_ms) > 84 ? `${kind} near-end` : kind; // its label then stands before it
  return element("div", { className, style, title }, element("b", {}, label));
}
