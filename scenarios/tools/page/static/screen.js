// Everything that shows a capture. The body's data-state says how much of it is of the present case:
// busy (nothing), framed (the frames), scored (all but the other methods), done or failed.

import { byId } from "./dom.js";
import { showLegend } from "./legend.js";
import { showProblem, showReadout } from "./readout.js";
import { showTiles } from "./tiles.js";
import { showTimeline } from "./timeline.js";

export function showStatus(words, state = document.body.dataset.state) {
  byId("status").textContent = words;
  document.body.dataset.state = state;
}

// With no findings, the frames stand alone.
export function showCapture(frames, findings = null) {
  byId("rig").textContent = frames.rig;
  if (findings) {
    showLegend(findings);
    showReadout(findings.readout);
    showTimeline("events", findings.events);
  }
  showTimeline("timeline", frames.timeline);
  showTiles(frames.pictures, findings);
}

export function showFailure(words) {
  showProblem(words);
  showStatus("Nothing to show", "failed");
}
