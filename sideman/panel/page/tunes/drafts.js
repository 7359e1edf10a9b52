// Keeps whatever is typed in a draft on Sideman's disk, so that no click, reload or restart loses it.
// A page writes only drafts of its own. Typing on in an older one replaces it, unless another tab has changed it.

import { call, oneAtATime } from "../link.js";

const unsent = new Map(); // by name: the latest text, and the draft that it replaces
const inTurn = oneAtATime(); // so that an older text never lands on a newer one

export const kindOf = (name) => name.split("-")[0];
export const newDraftName = (kind) => `${kind}-${crypto.randomUUID()}`;

const draftCall = (request) => call(request, "drafts");

async function sendUnsent() {
  for (const [name, entry] of unsent) {
    await draftCall({ do: "keep", name, text: entry.text });
    if (entry.replaces) await draftCall({ do: "discard", ...entry.replaces });
    if (unsent.get(name) === entry) unsent.delete(name);
  }
}

export function keepDraft(name, text, replaces) {
  unsent.set(name, { text, replaces: replaces ?? unsent.get(name)?.replaces });
  return inTurn(sendUnsent);
}

export const isKeeping = () => unsent.size > 0;
export const yetToReplace = (name) => unsent.get(name)?.replaces;
export const retryDrafts = () => inTurn(sendUnsent);
export const discardDraft = ({ name, text }) => inTurn(() => draftCall({ do: "discard", name, text }));
export const readDraft = (name) => inTurn(async () => (await draftCall({ do: "open", name })).text);
export const listDrafts = () => inTurn(async () => (await draftCall({ do: "list" })).drafts);

addEventListener("beforeunload", (event) => {
  if (isKeeping()) event.preventDefault();
});
