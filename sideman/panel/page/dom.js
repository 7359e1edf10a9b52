// Everything on the page is built from elements and text, never from markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function setOptions(select, names, chosen) {
  select.replaceChildren(...names.map((name) => make("option", { value: name }, name)));
  select.value = chosen;
}
