// The bar along which a stream's captures are chosen and played.

import { byId, element } from "./dom.js";

const MOST_MARKS = 500;

export function showStream({ first, last, capture, isPlaying, words }) {
  byId("stream").hidden = first === last;
  Object.assign(byId("capture"), { min: first, max: last, value: capture });
  byId("play").textContent = isPlaying ? "Pause" : "Play";
  byId("capture-words").textContent = `Capture ${capture}${words}`;
}

export function clearMarks() {
  byId("marks").replaceChildren();
}

// In a long stream, only the captures that went badly keep their marks.
export function addMark({ capture, grade, flashed }, count) {
  if (byId(`mark-${capture}`) || (count > MOST_MARKS && grade === "right")) return;
  const style = { left: `${(100 * capture) / Math.max(count - 1, 1)}%`, width: `min(14px, ${80 / count}%)` };
  const title = `Capture ${capture}: ${grade}${flashed ? ", with a flash" : ""}`;
  const className = flashed ? `${grade} flashed` : grade;
  byId("marks").append(element("i", { id: `mark-${capture}`, className, style, title }));
}
