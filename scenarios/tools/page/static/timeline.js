// When each light was on and each camera exposed, along one axis.

import { byId, element } from "./dom.js";

const KEY = { commanded: "switched on", shone: "shining", exposure: "exposing", readout: "rolling shutter" };

export function showTimeline(timeline) {
  if (!timeline) return byId("timeline").replaceChildren();
  const { start_ms, end_ms, rows, notes } = timeline;
  const percent = (timeMs) => (100 * (timeMs - start_ms)) / (end_ms - start_ms);
  const kinds = new Set(rows.flatMap((each) => each.bars.map((bar) => bar.kind)));
  const key = [...kinds].flatMap((kind) => [element("i", { className: kind }), KEY[kind]]);
  const ticks = ticksMs(start_ms, end_ms).map((timeMs) =>
    element("span", { className: "tick", style: { left: `${percent(timeMs)}%` } }, `${timeMs} ms`),
  );
  byId("timeline").replaceChildren(
    ...rows.map(({ name, bars }) => row(name, bars.map((each) => bar(each, percent)))),
    row("time", ticks),
    element("div", { className: "key" }, ...key),
    ...(notes.length ? [element("p", {}, notes.join(" "))] : []),
  );
}

function row(name, marks) {
  const lane = element("div", { className: "lane" }, ...marks);
  return element("div", { className: "row" }, element("span", {}, name), lane);
}

function bar({ kind, start_ms, end_ms, label }, percent) {
  const style = { left: `${percent(start_ms)}%`, width: `${percent(end_ms) - percent(start_ms)}%` };
  const title = `${label || KEY[kind]}: from ${start_ms.toFixed(1)} to ${end_ms.toFixed(1)} ms`;
  const className = percent(end_ms) > 84 ? `${kind} late` : kind; // its label then stands before it
  return element("div", { className, style, title }, element("b", {}, label));
}

function ticksMs(startMs, endMs) {
  const roughMs = (endMs - startMs) / 10;
  const decade = 10 ** Math.floor(Math.log10(roughMs));
  const stepMs = decade * [1, 2, 5, 10].find((factor) => factor * decade >= roughMs);
  const ticks = [];
  for (let count = Math.ceil(startMs / stepMs); count * stepMs < endMs; count++) {
    ticks.push(Number((count * stepMs).toPrecision(6)));
  }
  return ticks;
}
