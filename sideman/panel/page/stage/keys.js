// Chord pads, and the computer's keyboard as a piano.

import { byId, make, setFitted } from "../dom.js";
import { listen, send } from "../link.js";
import { state, watch } from "../state.js";

const PIANO = [..."AWSEDFTGYHUJKOL"].map((letter) => `Key${letter}`); // by position, on any layout
const OCTAVE_KEYS = { KeyZ: -12, KeyX: 12 };
const [LOWEST_C, HIGHEST_C] = [24, 84];

const held = new Map(); // by the key or pointer that holds it
let pads = [];
let pianoC = 48;

function press(source, { pitches, element }) {
  if (held.has(source)) return;
  held.set(source, { pitches, element });
  element?.classList.add("down");
  send({ do: "keys", pitches, down: true });
}

function release(source) {
  if (!held.has(source)) return;
  const { pitches, element } = held.get(source);
  held.delete(source);
  const isStillHeld = [...held.values()].some((other) => other.element === element);
  element?.classList.toggle("down", isStillHeld);
  send({ do: "keys", pitches, down: false });
}

const releaseAll = () => [...held.keys()].forEach(release);

function padFor({ symbol, pitches }, index) {
  const element = make("button", { type: "button", className: "fitted" }, make("span"));
  element.dataset.key = element.ariaKeyShortcuts = index + 1;
  setFitted(element.firstChild, symbol);
  const pad = { pitches, element };
  element.addEventListener("pointerdown", (event) => {
    if (event.button === 0) press(event.pointerId, pad);
  });
  element.addEventListener("contextmenu", (event) => event.preventDefault()); // a long touch asks for one
  element.addEventListener("keydown", ({ code, repeat }) => {
    if (["Space", "Enter"].includes(code) && !repeat) press(code, pad);
  });
  return pad;
}

function actionFor({ code, key, target, ctrlKey, metaKey, altKey }) {
  if (ctrlKey || metaKey || altKey || target.matches("textarea, [type=search]")) return null;
  const pad = code.startsWith("Digit") && pads[code.slice("Digit".length) - 1];
  if (pad && !target.matches("[type=number]")) return () => press(code, pad);
  if (PIANO.includes(code)) return () => press(code, { pitches: [pianoC + PIANO.indexOf(code)] });
  if (code in OCTAVE_KEYS) return () => (pianoC = Math.min(Math.max(pianoC + OCTAVE_KEYS[code], LOWEST_C), HIGHEST_C));
  const isASlip = target.matches("select") && /^\S$/u.test(key); // such as P for O, which would choose pop
  return isASlip ? () => {} : null;
}

addEventListener("keydown", (event) => {
  if (event.key === "Meta") releaseAll(); // a Mac sends no keyup while it is down
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault(); // a list that has the focus would choose by the letter
  if (!event.repeat) action();
});
addEventListener("keyup", ({ code }) => release(code));
addEventListener("pointerup", ({ pointerId }) => release(pointerId));
addEventListener("pointercancel", ({ pointerId }) => release(pointerId));
addEventListener("blur", releaseAll);
listen("hush", releaseAll);
watch(["tune"], () => {
  pads = state.tune.pads.map(padFor);
  byId("pads").replaceChildren(...pads.map(({ element }) => element));
});
