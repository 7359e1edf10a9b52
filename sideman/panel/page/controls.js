// One widget for each row of the player's table of controls.

import { byId, make, setOptions } from "./dom.js";

const NAMES = ["C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"];
const noteName = (pitch) => NAMES[pitch % 12] + (Math.floor(pitch / 12) - 1);

function widget({ name, kind, lowest, highest }, set) {
  const id = `control-${name}`;
  if (kind === "switch" || kind === "button") {
    const onclick = () => set(button.ariaPressed !== "true");
    const button = make("button", { id, type: "button", onclick }, name);
    const show = (value) => kind === "switch" && (button.ariaPressed = Boolean(value));
    return { parts: [button], show };
  }
  const label = make("label", { htmlFor: id }, name);
  if (kind === "choice") {
    const select = make("select", { id, onchange: () => set(select.value) });
    return { parts: [label, select], show: (value, state) => setOptions(select, state.model.styles, value) };
  }
  const step = kind === "note" ? 1 : 0.01;
  const oninput = () => set(slider.valueAsNumber);
  const slider = make("input", { id, type: "range", min: lowest, max: highest, step, oninput });
  const output = make("output", { id: `value-${name}` });
  function show(value) {
    if (!slider.matches(":active")) slider.value = value;
    output.value = slider.ariaValueText = kind === "note" ? noteName(value) : value.toFixed(2);
  }
  return { parts: [label, slider, output], show };
}

// Builds the widgets, and gives a function that puts them in step with the player's state.
export function buildControls(table, send) {
  const rows = table.map((control) => {
    const { name, kind, help } = control;
    const { parts, show } = widget(control, (value) => send({ do: "set", name, value }));
    const onclick = () => send({ do: "learn", name: learn.ariaPressed === "true" ? "" : name });
    const learn = make("button", { id: `learn-${name}`, type: "button", className: "learn", onclick });
    learn.ariaLabel = `Learn a MIDI controller for ${name}`;
    const className = kind === "switch" || kind === "button" ? "control press" : "control";
    return { name, show, learn, element: make("div", { className, title: help }, ...parts, learn) };
  });
  byId("controls").replaceChildren(...rows.map((row) => row.element));

  return (state) => {
    for (const { name, show, learn } of rows) {
      const [channel, cc] = state.bindings[name] ?? [];
      show(state.values[name], state);
      learn.ariaPressed = state.learning === name;
      learn.textContent = state.learning === name ? "move it" : channel ? `CC ${cc}` : "learn";
      learn.title = `MIDI learn${channel ? `; now on channel ${channel}` : ""}`;
    }
  };
}
