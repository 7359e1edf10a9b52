// Labelled sliders and lists. Each gives its element, and a function that shows a value in it.

import { make, setOptions } from "./dom.js";

const SETTLING = 500; // milliseconds after a move, during which a reported value may be an old one

function field(id, label, help, input, ...parts) {
  const hint = make("span", { id: `${id}-help`, className: "detail" }, help ?? "");
  input.setAttribute("aria-describedby", hint.id);
  return make("div", { className: "field" }, make("label", { htmlFor: id }, label), input, ...parts, hint);
}

// Gives a function that shows a report in `input`. While that is being moved, and for a moment after, the report waits.
function unlessMoving(input, place) {
  let reported = null;
  let isKeyDown = false;
  let settling = null;

  function settle() {
    if (isKeyDown) return waitToSettle();
    settling = null;
    if (reported) place(...reported);
  }

  function waitToSettle() {
    clearTimeout(settling);
    settling = setTimeout(settle, SETTLING);
  }

  input.addEventListener("input", waitToSettle);
  for (const type of ["keydown", "keyup", "blur"]) input.addEventListener(type, () => (isKeyDown = type === "keydown"));
  return (...report) => {
    reported = report;
    if (settling === null) place(...report);
  };
}

export function slider({ id, label, help, min, max, step, describe }, onMove) {
  const input = make("input", { id, type: "range", min, max, step });
  const output = make("output", { id: `${id}-value` });
  let beforeTouch;

  function place(value) {
    input.value = value;
    output.value = input.ariaValueText = describe(value);
  }

  const show = unlessMoving(input, place);
  input.addEventListener("input", () => {
    place(input.valueAsNumber);
    onMove(input.valueAsNumber);
  });
  input.addEventListener("pointerdown", () => (beforeTouch = input.value));
  // The browser has taken the finger for scrolling, so it never meant to move the slider.
  input.addEventListener("pointercancel", () => {
    if (input.value === beforeTouch) return;
    input.value = beforeTouch;
    input.dispatchEvent(new Event("input"));
  });
  return { element: field(id, label, help, input, output), show };
}

export function list({ id, label, help }, onChoose) {
  const select = make("select", { id });
  const show = unlessMoving(select, (options, chosen) => setOptions(select, options, chosen));
  select.addEventListener("change", () => onChoose(select.value));
  return { element: field(id, label, help, select), show };
}
