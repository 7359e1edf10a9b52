// The editor, for a tune or a set list.

import { byId, setText } from "../dom.js";
import { call } from "../link.js";
import { ask, notify } from "../notices.js";
import { state, update, watch } from "../state.js";
import { discardDraft, isKeeping, keepDraft, newDraftName, retryDrafts, yetToReplace } from "./drafts.js";

const KINDS = {
  tune: {
    name: "Chart",
    example: "Title: My Tune\nTempo: 140\nArrangement: solo x2, trade 4\n| Dm7 G7 | Cmaj7 | % |",
    help: "Type chords between bar lines, or ABC for a tune with a melody. You can paste an iReal Pro link, or drop a file anywhere on this page.",
  },
  setlist: {
    name: "Set list",
    example: "# Friday\nRhythm Changes\nLow Tide in Em",
    help: "After the name comes a title on each line, perhaps with a key. Add puts a tune of the songbook at the end.",
  },
};

const area = byId("text");
let kind = "tune";
let draft = null; // the name and text of the draft that holds what the editor does
let ownName = null; // of the draft that this page is writing

// `draftName` is given if the text comes from a draft.
export function edit(newKind, text, draftName = null) {
  kind = newKind;
  area.value = text;
  draft = draftName && { name: draftName, text };
  ownName = null;
  area.placeholder = KINDS[kind].example;
  setText("editor-name", KINDS[kind].name);
  setText("editor-help", KINDS[kind].help);
  byId("transposing").hidden = kind !== "tune";
  showFault(null);
  remember();
  update({ editing: kind });
}

export function focusEditor() {
  area.focus();
  byId("editor").scrollIntoView({ block: "nearest" });
}

export function addLine(line) {
  area.value = `${area.value.trimEnd()}\n${line}\n`;
  noteTyping();
}

export function forgetDraft(name) {
  if (draft?.name === name) edit(kind, area.value);
}

// For a reload. A duplicated tab gets this too, so the draft is handed over only as this page goes.
function remember(handover = null) {
  sessionStorage.setItem("editor", JSON.stringify({ kind, text: area.value, draftName: draft?.name, handover }));
  const facts = [area.value === state.text && area.value && "on stage", draft && "kept as a draft"];
  setText("editor-state", facts.filter(Boolean).join(", "));
}

function noteTyping(replaces = ownName ? null : draft) {
  ownName ??= newDraftName(kind);
  draft = { name: ownName, text: area.value };
  showFault(null);
  remember();
  byId("editor-state").ariaBusy = true;
  keepDraft(ownName, area.value, replaces).then(
    () => (byId("editor-state").ariaBusy = isKeeping()),
    (error) => showFault(new Error(`This text is not being kept: ${error.message}`)),
  );
}

function showFault(error) {
  setText("fault", error?.message ?? "");
  area.ariaInvalid = Boolean(error);
  if (error?.place?.length) select(error.place);
}

// A place counts from 1, and in whole characters, of which a string may hold some as two.
function select({ line, column, length }) {
  const lines = area.value.split("\n");
  const characters = [...(lines[line - 1] ?? "")];
  const lineStart = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  const offset = (count) => lineStart + characters.slice(0, count).join("").length;
  area.focus();
  area.setSelectionRange(offset(column - 1), offset(column - 1 + length));
  const { lineHeight, fontSize } = getComputedStyle(area);
  const characterWidth = 0.6 * parseFloat(fontSize); // in a monospaced font
  area.scrollTo(column * characterWidth - area.clientWidth / 2, line * parseFloat(lineHeight) - area.clientHeight / 2);
}

const showingFault = (action) => async () => {
  showFault(null);
  await action().catch(showFault);
};

async function putOnStage() {
  const { remarks } = await call({ do: "stage", kind, text: area.value });
  remarks.forEach(notify);
}

async function save(replace = false) {
  const [text, saved] = [area.value, draft];
  try {
    const { name } = await call({ do: "save", kind, text, replace });
    notify(`Saved ${name}`);
  } catch (error) {
    if (!error.wouldReplace) throw error;
    return (await ask(error.message, "Replace it")) && save(true);
  }
  if (saved) await discardDraft(saved);
  if (saved && area.value === text) forgetDraft(saved.name);
  update({ saved: Date.now() });
}

async function transpose(by) {
  const text = area.value;
  const moved = await call({ do: "transpose", text, by });
  if (area.value === text) edit("tune", moved.text);
}

const ACTIONS = {
  "put-on-stage": () => putOnStage().then(() => (location.hash = "stage")),
  save: () => save(),
  lower: () => transpose(-1),
  higher: () => transpose(1),
  clear: () => call({ do: "stage", kind: "tune", text: "" }).then(() => (location.hash = "stage")),
};
const SHORTCUTS = { Enter: putOnStage, s: ACTIONS.save };

for (const [id, action] of Object.entries(ACTIONS)) byId(id).addEventListener("click", showingFault(action));
area.addEventListener("input", () => noteTyping());
area.addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || !(event.key in SHORTCUTS)) return;
  event.preventDefault();
  showingFault(SHORTCUTS[event.key])();
});

// The editor follows the tune on stage for as long as it holds the same text.
watch(["text"], (before) => {
  const wasOnStage = kind === "tune" && area.value === (before.text ?? "");
  if (wasOnStage && area.value !== state.text) edit("tune", state.text);
  remember();
});
watch(["link"], () => {
  area.readOnly = state.link === "gone"; // nothing could keep what was typed
  if (state.link === "live") retryDrafts().catch(showFault);
});

addEventListener("pagehide", () => remember({ ownName, replaces: yetToReplace(ownName) }));
const beforeReload = JSON.parse(sessionStorage.getItem("editor"));
if (beforeReload?.draftName) {
  edit(beforeReload.kind, beforeReload.text, beforeReload.draftName);
  ownName = beforeReload.handover?.ownName ?? null;
  noteTyping(beforeReload.handover?.replaces); // the reload may have cut off the last keys on their way to the disk
} else {
  edit("tune", "");
}
