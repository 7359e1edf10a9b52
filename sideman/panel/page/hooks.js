// The bank of hooks. Every button works on the chosen slot, as a footswitch does.

import { setControl } from "./controls.js";
import { button, byId, make, noteName } from "./dom.js";
import { call, listen } from "./link.js";
import { notify, reporting } from "./notices.js";
import { state, watch } from "./state.js";
import { offerDownload, onFilesChosen, uploadOf } from "./transfer.js";

const LEAST_SPAN = 12; // semitones from the bottom of a picture to its top
const HEIGHT_USED = 0.9; // of a picture; the rest is for the thickness of the lowest note
const MOST_NAMED = 16; // notes

const slots = new Map(); // each one's button, by its number

const percent = (share) => `${100 * share}%`;
const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;
const detail = (text) => make("span", { className: "detail" }, text);

function pictureOf({ bars, notes }) {
  const pitches = notes.map(({ pitch }) => pitch);
  const [lowest, highest] = [Math.min(...pitches), Math.max(...pitches)];
  const span = Math.max(highest - lowest, LEAST_SPAN);
  const top = (highest + lowest + span) / 2;
  const picture = make("span", { className: "picture" });
  picture.style.setProperty("--bars", bars);
  for (const { start, length, pitch } of notes) {
    const place = { left: percent(start / bars), width: percent(length / bars), top: percent((HEIGHT_USED * (top - pitch)) / span) };
    Object.assign(picture.appendChild(make("i")).style, place);
  }
  return picture;
}

function contentOf(slot, hook) {
  const heading = (text) => make("span", {}, make("strong", {}, slot), " ", detail(text));
  if (!hook) return [heading("Empty"), make("span", { className: "picture" })];
  const { bars, chords, notes } = hook;
  const names = notes.slice(0, MOST_NAMED).map(({ pitch }) => noteName(pitch));
  if (notes.length > MOST_NAMED) names.push("…");
  return [
    heading(`${counted(notes.length, "note")} in ${counted(bars, "bar")}`),
    pictureOf(hook),
    make("span", {}, names.join(" ")),
    detail(chords.length ? `over ${chords.join(", ")}` : ""),
  ];
}

async function load(slot, file) {
  try {
    await call({ do: "load hook", slot, ...(await uploadOf(file)) });
    setControl("hook", slot);
  } catch (error) {
    notify(`Cannot load ${file.name}: ${error.message}`);
  }
}

async function download() {
  const slot = state.values.hook;
  offerDownload(`hook-${slot}.mid`, await call({ do: "download hook", slot }));
}

function clear() {
  const slot = state.values.hook;
  if (document.activeElement.matches(":focus-visible")) slots.get(slot).focus(); // the button is about to be disabled
  return call({ do: "clear hook", slot });
}

function buttonFor(slot) {
  const element = button("", () => setControl("hook", slot), { id: `slot-${slot}` });
  element.addEventListener("drop", (event) => {
    const [file] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    load(slot, file);
  });
  return element;
}

listen("controls", ({ controls }) => {
  if (slots.size) return;
  for (const slot of controls.find(({ name }) => name === "hook").options) slots.set(slot, buttonFor(slot));
  byId("slots").append(...slots.values());
});
watch(["hooks"], () => slots.forEach((element, slot) => element.replaceChildren(...contentOf(slot, state.hooks[slot]))));
watch(["hooks", "values"], () => {
  slots.forEach((element, slot) => (element.ariaPressed = slot === state.values.hook));
  for (const id of ["download-hook", "clear-hook"]) byId(id).disabled = !state.hooks[state.values.hook];
});
byId("download-hook").addEventListener("click", reporting(download));
byId("clear-hook").addEventListener("click", reporting(clear));
onFilesChosen("load-hook", "hook-file", ([file]) => load(state.values.hook, file));
