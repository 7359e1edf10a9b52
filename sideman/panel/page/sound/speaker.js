// The live sound: whether this tab is the one that makes it, and when each note is to be heard.

import { byId, setText } from "../dom.js";
import { listen, pageSeconds, send } from "../link.js";
import { onHush, onNote } from "../notes.js";
import { state, update, watch } from "../state.js";
import { context, sampler, wakeAudio } from "./audio.js";

const CUSHION = 0.04; // seconds by which the band is held back, to hide the unevenness of delivery
const STALE = 0.1; // seconds late, from which a note is left out
const STALE_KEY = 0.3;
const DRIFT = 0.025; // seconds by which the two clocks may part before they are tied anew

const button = byId("sound");
const sounding = new Map(); // each note, by its part and pitch
const pedalled = new Set(); // those of the player's that only the pedal holds
let isPedalDown = false;
let isWanted = false;
let hasGesture = false;
let offset = Infinity; // from the page's clock to the audio clock

const isAudible = () => isWanted && state.speaker === "here" && state.audio === "running";

function want(wanted) {
  isWanted = wanted;
  sessionStorage.setItem("sound", wanted ? "on" : "off");
  if (wanted) wakeAudio();
  else hush();
  if (!wanted || hasGesture) send({ do: "sound", on: wanted });
  show();
}

function show() {
  const silence = state.speaker === "elsewhere" ? "Sound in another tab" : "Sound off";
  const isAsking = isWanted && !isAudible();
  setText("sound", isAudible() ? "Sound on" : isAsking ? "Click for sound" : silence);
  button.ariaPressed = isAudible();
  button.classList.toggle("asking", isAsking);
}

function hush() {
  if (!state.hearing) sampler?.hush();
  sounding.clear();
  pedalled.clear();
  isPedalDown = false;
}

function audioTime(time) {
  const present = context.currentTime - pageSeconds();
  if (Math.abs(present - offset) > DRIFT) offset = present;
  return Math.max(time + offset + CUSHION, context.currentTime);
}

function end(key, time) {
  sounding.get(key)?.end(time);
  sounding.delete(key);
  pedalled.delete(key);
}

// The player's first key may come while its own gesture is still waking the context.
function play({ part, pitch, velocity, pedal, time, live }) {
  const isWaking = live && isWanted && hasGesture && state.speaker === "here";
  if (state.hearing || !(isAudible() || isWaking)) return;
  const at = live ? context.currentTime : audioTime(time);
  const key = `${part} ${pitch}`;
  if (pedal !== undefined) {
    isPedalDown = pedal;
    if (!pedal) pedalled.forEach((each) => end(each, at));
  } else if (live && isPedalDown && !velocity) {
    pedalled.add(key);
  } else {
    end(key, at);
    const isFresh = pageSeconds() - time < (live ? STALE_KEY : STALE);
    if (velocity && isFresh) sounding.set(key, sampler.start(part, pitch, velocity, at));
  }
}

function inflectLead({ inflections }, time) {
  for (const [key, note] of sounding) {
    if (key.startsWith("lead ")) inflections.forEach(([, kind, value]) => note.inflect(audioTime(time), kind, value));
  }
}

// It is heard before a pad hears it, so that the pad's own notes find this tab making the sound.
function noteGesture({ target }) {
  hasGesture = true;
  if (isWanted && !isAudible() && target !== button) want(true);
}

onNote(play);
listen("inflections", inflectLead);
onHush(hush);
listen("speaker", ({ speaker }) => update({ speaker }));
watch(["speaker"], () => {
  if (state.speaker === "elsewhere" && isWanted) want(false);
  show();
});
watch(["speaker", "audio"], () => {
  if (isWanted && state.speaker === "none" && state.audio === "running") send({ do: "sound", on: true });
  show();
});
watch(["setup"], (before) => {
  const beforeReload = sessionStorage.getItem("sound");
  const wanted = beforeReload ? beforeReload === "on" : state.setup.demo;
  if (!before.setup && wanted && state.speaker !== "elsewhere") want(true);
});
button.addEventListener("click", () => {
  hasGesture = true;
  want(!isAudible());
});
for (const gesture of ["pointerdown", "pointerup", "keydown"]) addEventListener(gesture, noteGesture, { capture: true });
