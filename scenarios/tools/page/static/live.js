// The live view: it follows a run, and can pause and step back through the latest captures.

import { byId, onPress } from "./dom.js";
import { showCapture, showFailure, showStatus } from "./screen.js";
import { Gone, ask, latestOnly } from "./server.js";
import { showStream } from "./stream.js";
import { wantsStages } from "./tiles.js";

export function watch() {
  const wanted = { capture: null, person: 0 }; // with no capture, it follows the run
  let shown = null;

  const run = latestOnly((error) => {
    if (error instanceof Gone && shown !== null) showStatus("The run has ended. This was its last picture", "done");
    else showFailure(error.message);
  });

  async function follow(signal) {
    for (let after = -1; ; ) {
      const answer = await ask("live", { ...wanted, after, with_stages: wantsStages() }, signal);
      const { has_ended, first, last, capture, frames, findings } = answer;
      const isPlaying = wanted.capture === null && !has_ended;
      if (frames) {
        shown = after = capture;
        showCapture(frames, findings);
        showStream({ first, last, capture, isPlaying, words: "" });
      }
      byId("play").disabled = has_ended;
      if (has_ended) return showStatus("The run has ended", "done");
      if (!isPlaying) return showStatus("Paused, while the run goes on", "done");
      if (frames) showStatus(`Live, capture ${capture}`, "done");
      else showStatus("Waiting for a capture…", "busy");
      await new Promise(requestAnimationFrame); // a hidden tab asks for nothing
      signal.throwIfAborted();
    }
  }

  function look(change) {
    Object.assign(wanted, change);
    run(follow);
  }

  document.title = "Eyeshine: live";
  byId("about").textContent = "The latest capture of a run. The page skips captures when it cannot keep up.";
  document.body.classList.add("live");
  byId("play").onclick = () => look({ capture: wanted.capture === null ? shown : null });
  byId("capture").oninput = ({ target }) => look({ capture: Number(target.value) });
  onPress(byId("people"), (value) => look({ person: Number(value) }));
  onPress(byId("tabs"), () => look({}));
  look({});
}
