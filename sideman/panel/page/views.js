// One view is shown at a time. The address names it, so a reload comes back to it.

import { byId } from "./dom.js";
import { update } from "./state.js";

const links = [...document.querySelectorAll("nav a")];

export function showView() {
  const chosen = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === chosen ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = link !== chosen;
  }
  update({ view: chosen.hash.slice(1) });
}

addEventListener("hashchange", () => {
  showView();
  document.querySelector("main").scrollTo(0, 0);
  document.querySelector("main > :not([hidden])").focus({ preventScroll: true });
});
