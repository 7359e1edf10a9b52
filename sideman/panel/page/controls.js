// One widget for each row of the player's table of controls.

import { button, byId, capitalised, make, plainOptions, setText } from "./dom.js";
import { list, slider } from "./fields.js";
import { listen, send } from "./link.js";
import { isRunning, state, watch } from "./state.js";

const NOTE_NAMES = ["C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"];
const SET_CUES = ["previous", "next"];
const HOMES = ["transport-controls", "panic-controls", "set-controls", "cues", "soloist-controls"];

let widgets = [];

export const labelOf = (name) => capitalised(name.replaceAll("-", " "));
const noteName = (pitch) => NOTE_NAMES[pitch % 12] + (Math.floor(pitch / 12) - 1);

function homeOf({ name, kind, cue }) {
  if (name === "panic") return "panic-controls"; // away from Tap
  if (SET_CUES.includes(name)) return "set-controls";
  if (name === "auto-intensity" || name.endsWith("-hook")) return "soloist-controls";
  if (cue || kind === "switch") return "cues";
  return kind === "button" ? "transport-controls" : "soloist-controls";
}

// It acts as it goes down, since a tap is to fall on the beat.
function pressedButton({ name, help, cue }, id, set) {
  const isFromKeyboard = (click) => click.detail === 0;
  const element = button(labelOf(name), (click) => isFromKeyboard(click) && set(true), { id, title: help });
  element.addEventListener("pointerdown", (event) => {
    if (event.button === 0 && !element.disabled) set(true);
  });
  function show() {
    element.disabled = cue && !SET_CUES.includes(name) && !isRunning();
    element.classList.toggle("coming", state.status.cue === name);
  }
  return { element, show };
}

function widgetFor(control) {
  const { name, kind, help, options, lowest: min, highest: max } = control;
  const id = `control-${name}`;
  const label = labelOf(name);
  const set = (value) => send({ do: "set", name, value });
  if (kind === "button") return pressedButton(control, id, set);
  if (kind === "switch") {
    const element = button(label, () => set(!state.values[name]), { id, title: help });
    return { element, show: () => (element.ariaPressed = Boolean(state.values[name])) };
  }
  if (kind === "choice") {
    const { element, show } = list({ id, label }, set);
    return { element, show: () => show(plainOptions(options.length ? options.map(String) : state.model.styles), String(state.values[name])) };
  }
  const scale = kind === "note" ? { step: 1, describe: noteName } : { step: 0.01, describe: (value) => value?.toFixed(2) ?? "auto" };
  const { element, show } = slider({ id, label, help, min, max, ...scale }, set);
  return { element, show: () => show(state.values[name]) };
}

// Buttons whose names begin with the same word, such as trade-2 and trade-4, share it as a label.
function grouped(members) {
  const firstWord = ({ control }) => control.name.split("-")[0];
  return [...new Set(members.map(firstWord))].map((word) => {
    const family = members.filter((member) => firstWord(member) === word);
    if (family.length === 1) return family[0].element;
    for (const { control, element } of family) {
      Object.assign(element, { textContent: labelOf(control.name.slice(word.length + 1)), ariaLabel: labelOf(control.name) });
    }
    return make("span", { className: "joined" }, make("span", {}, labelOf(word)), ...family.map(({ element }) => element));
  });
}

listen("controls", ({ controls }) => {
  if (widgets.length) return;
  widgets = controls.map((control) => ({ control, ...widgetFor(control) }));
  const leads = ({ control }) => control.cue || control.name === "style";
  const ordered = [...widgets].sort((a, b) => leads(b) - leads(a));
  for (const home of HOMES) {
    byId(home).replaceChildren(...grouped(ordered.filter(({ control }) => homeOf(control) === home)));
  }
});

watch(["values", "model", "status"], () => {
  widgets.forEach(({ show }) => show());
  const processor = state.model.provider.replace("ExecutionProvider", "");
  setText("model", `on the ${processor}; its last note was ${state.status.lateness.toFixed(1)} ms late`);
});

byId("save-settings").addEventListener("click", () => send({ do: "save" }));
