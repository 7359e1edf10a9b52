// Earlier takes, to hear and to download.

import { button, byId, dateAndTime, make, setText } from "./dom.js";
import { call } from "./link.js";
import { notify, reporting } from "./notices.js";
import { wakeAudio } from "./sound/audio.js";
import { hear, lengthOf, stopHearing } from "./sound/playback.js";
import { state, watch } from "./state.js";
import { offerDownload } from "./transfer.js";

const FORMATS = { ".mid": "MIDI", ".musicxml": "MusicXML", ".wav": "WAV" };

const place = byId("place");
let pages = 1;
let notes = []; // of the take that is being heard

const clockTime = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

function showPlace(seconds) {
  if (!place.matches(":active")) place.value = seconds;
  setText("place-time", (place.ariaValueText = `${clockTime(seconds)} of ${clockTime(place.max)}`));
}

async function startHearing(name) {
  wakeAudio(); // while the click still counts as a gesture
  ({ notes } = await call({ do: "hear", name }));
  place.max = lengthOf(notes);
  await hear(notes, 0, showPlace);
  if (state.view === "takes") byId("stop-hearing").focus();
  else stopHearing(); // the view was left while the take loaded
}

async function download(name, suffix) {
  if (suffix === ".wav") notify("Making the WAV file");
  const bytes = await call({ do: "download", name, suffix, style: state.model.sound });
  offerDownload(name.replace(/\.midi?$/i, suffix), bytes);
}

function rowFor({ name, title, seconds, time, present }) {
  const facts = [present ? "This take" : dateAndTime(time), clockTime(seconds), name].join(" · ");
  const action = (label, act) => button(label, reporting(act), { ariaLabel: `${label}: ${name}` });
  return make(
    "li",
    {},
    make("span", { className: "name" }, title || "Untitled", make("span", { className: "detail" }, facts)),
    action("Hear", () => startHearing(name)),
    ...Object.entries(FORMATS).map(([suffix, label]) => action(label, () => download(name, suffix))),
  );
}

const refresh = reporting(async () => {
  const { folder, takes, more } = await call({ do: "takes", pages });
  const none = make("li", { className: "detail" }, "Everything that Sideman plays is kept here. There is nothing yet.");
  byId("take-list").replaceChildren(...(takes.length ? takes.map(rowFor) : [none]));
  setText("takes-folder", folder);
  byId("more-takes").hidden = !more;
});

watch(["view", "take"], () => (state.view === "takes" ? refresh() : stopHearing()));
watch(["hearing"], () => (byId("hearing").hidden = !state.hearing));
byId("stop-hearing").addEventListener("click", stopHearing);
place.addEventListener("change", () => hear(notes, place.valueAsNumber, showPlace));
byId("more-takes").addEventListener("click", () => {
  pages += 1;
  refresh();
});
