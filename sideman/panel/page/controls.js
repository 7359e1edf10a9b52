// One widget for each row of the player's table of controls.

import { button, byId, capitalised, make, noteName, plainOptions, setText } from "./dom.js";
import { list, slider } from "./fields.js";
import { listen, send } from "./link.js";
import { isRunning, keptScale, state, watch } from "./state.js";

// Where the controls go, in order. One that is not named here goes last, among the cues or the soloist's.
const HOMES = {
  "transport-controls": ["tap", "one"],
  "panic-controls": ["panic"],
  "set-controls": ["previous", "next"],
  cues: ["solo", "lay-out", "trade-2", "trade-4", "trade-8", "trade-free", "head", "last-chorus", "end"],
  "soloist-controls": ["style", "intensity", "density", "tension"],
  "pitch-controls": ["key", "mode", "low", "high"],
  "feel-controls": ["swing", "swing16", "expression"],
  "hook-controls": ["store-hook", "play-hook", "vary-hook"],
};
const DRAWN_OTHERWISE = ["hook", "auto-intensity"]; // as the slots, and beside the intensity
const LABELS = { swing16: "Swing 16ths" };

// What stands in for a control's usual help, while there is something better to say.
const REMARKS = {
  intensity: () => isAuto() && "Auto builds the solo, or follows you",
  key: () => (keptScale() ? `Keeping to ${keptScale()}` : "Following the chords"),
  mode: () => state.values.key === "auto" && "Choose a key first",
  swing: () => state.values.swing16 > 0 && "Not used while the sixteenths swing",
};

let widgets = [];

export const labelOf = (name) => LABELS[name] ?? capitalised(name.replaceAll("-", " "));
export const setControl = (name, value) => send({ do: "set", name, value });
const isAuto = () => state.values.intensity === null;

// It acts as it goes down, so as to fall on the beat. A finger that may mean to scroll acts as it lifts.
function pressedButton({ name, help, cue }, id, set) {
  const isFromKeyboard = (click) => click.detail === 0;
  const element = button(labelOf(name), (click) => isFromKeyboard(click) && set(true), { id, title: help });
  function onPointer(event) {
    const mayScroll = event.pointerType === "touch" && element.closest("main");
    const acts = event.type === (mayScroll ? "pointerup" : "pointerdown");
    if (acts && event.button === 0 && !element.disabled) set(true);
  }
  element.addEventListener("pointerdown", onPointer);
  element.addEventListener("pointerup", onPointer);
  function show() {
    element.disabled = cue && !HOMES["set-controls"].includes(name) && !isRunning();
    element.classList.toggle("coming", state.status.cue === name);
  }
  return { element, show };
}

function choice({ name, options }, id, set) {
  const { element, show } = list({ id, label: labelOf(name) }, set);
  return { element, show: () => show(plainOptions(options.length ? options : state.model.styles), state.values[name]) };
}

function dial({ name, kind, lowest: min, highest: max }, id, set) {
  const scale = kind === "note" ? { step: 1, describe: noteName } : { step: 0.01, describe: (value) => value.toFixed(2) };
  const { element, show } = slider({ id, label: labelOf(name), min, max, ...scale }, set);
  if (name !== "intensity") return { element, show: () => show(state.values[name]) };

  // Under auto the slider moves by itself. Turning auto off holds it where it is.
  const auto = button("Auto", () => set(isAuto() ? state.intensity : "auto"), { id: "control-auto-intensity", ariaLabel: "Auto intensity" });
  element.append(auto);
  function showIntensity() {
    show(state.values.intensity ?? state.intensity);
    auto.ariaPressed = isAuto();
  }
  return { element, show: showIntensity };
}

function widgetFor(control) {
  const { name, kind, help } = control;
  const id = `control-${name}`;
  const set = (value) => setControl(name, value);
  if (kind === "button") return pressedButton(control, id, set);
  if (kind === "switch") {
    const element = button(labelOf(name), () => set(!state.values[name]), { id, title: help });
    return { element, show: () => (element.ariaPressed = Boolean(state.values[name])) };
  }
  const field = (kind === "choice" ? choice : dial)(control, id, set);
  function show() {
    field.show();
    setText(`${id}-help`, REMARKS[name]?.() || help);
  }
  return { element: field.element, show };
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
  widgets = controls.filter(({ name }) => !DRAWN_OTHERWISE.includes(name)).map((control) => ({ control, ...widgetFor(control) }));
  for (const [home, names] of Object.entries(HOMES)) {
    byId(home).append(...grouped(names.map((name) => widgets.find(({ control }) => control.name === name))));
  }
  for (const { control, element } of widgets.filter(({ element }) => !element.isConnected)) {
    byId(["button", "switch"].includes(control.kind) ? "cues" : "soloist-controls").append(element);
  }
});

watch(["values", "model", "status", "intensity", "tune"], () => {
  widgets.forEach(({ show }) => show());
  byId("control-mode").disabled = state.values.key === "auto";
  const processor = state.model.provider.replace("ExecutionProvider", "");
  setText("model", `on the ${processor}; its last note was ${state.status.lateness.toFixed(1)} ms late`);
});

byId("save-settings").addEventListener("click", () => send({ do: "save" }));
