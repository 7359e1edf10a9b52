// Labelled sliders and lists. Each gives its element, and a function that shows a value in it.

import { make, setOptions } from "./dom.js";

const SETTLING = 500; // milliseconds after a move, during which a reported value may be an old one

function field(id, label, help, input, ...parts) {
  const hint = make("span", { id: `${id}-help`, className: "detail" }, help ?? "");
  input.setAttribute("aria-describedby", hint.id);
  return make("div", { className: "field" }, make("label", { htmlFor: id }, label), input, ...parts, hint);
}

export function slider({ id, label, help, min, max, step, describe }, onMove) {
  const input = make("input", { id, type: "range", min, max, step });
  const output = make("output", { id: `${id}-value` });
  let reported;
  let beforeTouch;
  let settling = null;

  function place(value) {
    input.value = value;
    output.value = input.ariaValueText = describe(value);
  }

  function move() {
    place(input.valueAsNumber);
    onMove(input.valueAsNumber);
    clearTimeout(settling);
    settling = setTimeout(() => {
      settling = null;
      place(reported);
    }, SETTLING);
  }

  input.addEventListener("input", move);
  input.addEventListener("pointerdown", () => (beforeTouch = input.value));
  // The browser has taken the finger for scrolling, so it never meant to move the slider.
  input.addEventListener("pointercancel", () => {
    if (input.value === beforeTouch) return;
    input.value = beforeTouch;
    move();
  });

  function show(value) {
    reported = value;
    if (settling === null) place(value);
  }
  return { element: field(id, label, help, input, output), show };
}

export function list({ id, label, help }, onChoose) {
  const select = make("select", { id });
  select.addEventListener("change", () => onChoose(select.value));
  return { element: field(id, label, help, select), show: (options, chosen) => setOptions(select, options, chosen) };
}
