// Play, Stop and the tempo.

import { byId, setText } from "./dom.js";
import { send } from "./link.js";
import { isRunning, state, watch } from "./state.js";

const DAW_CLOCKS = ["midi", "link"];
const [run, bpm] = [byId("run"), byId("bpm")];

const isSilenced = () => state.status.state === "silenced";
const canStop = () => state.count > 0 || (isRunning() && !isSilenced());

function showTempo() {
  bpm.value = Math.round(state.status.tempo);
}

watch(["status", "count", "setup"], () => {
  const { clock } = state.status;
  const dawLeads = isRunning() ? !["internal", "player"].includes(clock) : DAW_CLOCKS.includes(state.setup.clock);
  setText("run", canStop() ? "Stop" : "Play");
  bpm.disabled = dawLeads;
  run.disabled = dawLeads && !(isRunning() && isSilenced());
  run.title = run.disabled ? "Start and stop in the DAW" : "Or press Space";
  if (document.activeElement !== bpm) showTempo();
});

run.addEventListener("click", ({ detail: clicks }) => {
  if (clicks < 2) send({ do: canStop() ? "stop" : "play" }); // a double click would undo itself
});
bpm.addEventListener("change", () => {
  if (bpm.value) send({ do: "tempo", value: bpm.valueAsNumber });
});
bpm.addEventListener("keydown", ({ key }) => {
  if (key === "Enter") bpm.blur(); // so that the digits are the pads again
});
bpm.addEventListener("blur", () => {
  if (!bpm.value || !bpm.validity.valid) showTempo();
});
// A clicked button gives up the focus, or Space would press it again and not stop the music.
addEventListener("click", ({ target, detail: clicks }) => {
  if (clicks) target.closest("button")?.blur();
});
addEventListener("keydown", (event) => {
  if (event.code !== "Space" || event.target.matches("button, input:not([type=range]), select, textarea")) return;
  event.preventDefault();
  if (!event.repeat) run.click();
});
