// Everything on the page is built from elements and text, never from markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function button(text, onClick, properties = {}) {
  const element = make("button", { type: "button", ...properties }, ...[text].flat());
  element.addEventListener("click", onClick);
  return element;
}

// Text that has not changed is left alone, so that a screen reader does not say it again.
export function setText(id, text) {
  if (byId(id).textContent !== String(text)) byId(id).textContent = text;
}

// `options` are pairs of a value and a label. They are rebuilt only when they change, since that closes an open list.
export function setOptions(select, options, chosen) {
  const shown = [...select.options].map((option) => [option.value, option.textContent]);
  if (JSON.stringify(shown) !== JSON.stringify(options)) {
    select.replaceChildren(...options.map(([value, label]) => make("option", { value }, label)));
  }
  if (select.value !== chosen) select.value = chosen;
}

export const plainOptions = (names) => names.map((name) => [name, name]);

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const NOTE_NAMES = ["C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"];
export const noteName = (pitch) => NOTE_NAMES[pitch % 12] + (Math.floor(pitch / 12) - 1);

export const dateAndTime = (seconds) => new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

const RULER_SIZE = 100; // pixels
const SLACK = 0.05; // ems
const ruler = make("canvas").getContext("2d");
ruler.font = `700 ${RULER_SIZE}px system-ui, sans-serif`;

// Gives an element text that shrinks to fit the `.fitted` element around it.
export function setFitted(element, text) {
  if (element.textContent === text) return;
  element.textContent = text;
  element.parentElement.style.setProperty("--letters", ruler.measureText(text).width / RULER_SIZE + SLACK);
}
