// The tune, the chord and the beat, and what Sideman is following.

import { byId, capitalised, make, plainOptions, setFitted, setOptions, setText } from "../dom.js";
import { send } from "../link.js";
import { isRunning, keptScale, state, watch } from "../state.js";

const CLOCKS = {
  internal: "Its own time",
  player: "Time from you",
  midi: "Time from the DAW",
  link: "Time from Link",
  freewheel: "The DAW's clock is lost",
  stopped: "Stopped",
};
const METERS = ["2/4", "3/4", "4/4", "5/4", "6/8", "7/8", "9/8", "12/8"];
const MOST_CHORUSES_SHOWN = 12;

const hasChart = () => state.tune.bars.length > 0;

function showChords() {
  const { chord, coming } = state.status;
  const first = state.tune.bars[0]?.chords[0].symbol;
  setFitted(byId("chord"), chord || "–");
  byId("chord").classList.toggle("none", !chord);
  setFitted(byId("coming"), (isRunning() ? coming : first) || "–");
}

function showTime() {
  const { clock, confidence, tempo, bar, beat, beats } = state.status;
  const lit = isRunning() ? beat : state.count;
  const lamp = (_, index) => make("i", { className: index + 1 === lit ? "on" : "" });
  byId("beats").replaceChildren(...Array.from({ length: beats }, lamp));
  setText("tempo", Math.round(tempo));
  setText("bar", isRunning() && !hasChart() ? `Bar ${bar}` : "");
  setText("following", hasChart() ? "Chords from the chart" : "Chords from you");
  setText("clock", state.count ? "Counting in" : (CLOCKS[clock] ?? clock));
  Object.assign(byId("confidence"), { value: confidence, hidden: !isRunning() || clock === "internal" });
}

function showChorus() {
  const { chorus, choruses } = state.status;
  const fits = choruses > 0 && choruses <= MOST_CHORUSES_SHOWN;
  const item = (role, index) => make("li", { ariaCurrent: isRunning() && index + 1 === chorus ? "step" : null }, capitalised(role));
  byId("plan").replaceChildren(...(fits ? state.arrangement.map(item) : []));
  setText("chorus", isRunning() && chorus ? `Chorus ${chorus}${choruses ? ` of ${choruses}` : ""}` : "");
}

function showTune() {
  const { titles, index } = state.set;
  const title = state.tune.title || (hasChart() ? "Untitled" : "No chart");
  const after = index + 1 < titles.length ? `then ${titles[index + 1]}` : "the last";
  setText("title", title);
  document.title = state.tune.title ? `${title} · Sideman` : "Sideman";
  byId("set-controls").hidden = titles.length < 2;
  setText("set-place", titles.length < 2 ? "" : `${index + 1} of ${titles.length}, ${after}`);
}

watch(["status", "tune", "count", "arrangement"], () => [showChords, showTime, showChorus].forEach((show) => show()));
watch(["tune", "set"], showTune);
watch(["tune", "values"], () => setText("scale", keptScale() && `Keeping to ${keptScale()}`));
watch(["meter"], () => setOptions(byId("meter"), plainOptions([...new Set([...METERS, state.meter])]), state.meter));
byId("meter").addEventListener("change", ({ target }) => send({ do: "meter", value: target.value }));
