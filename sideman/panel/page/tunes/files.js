// Files and links that are chosen, dropped or pasted.

import { call } from "../link.js";
import { notify, reporting } from "../notices.js";
import { update } from "../state.js";
import { onFilesChosen, uploadOf } from "../transfer.js";
import { edit } from "./editor.js";

const LINK = /irealb(ook)?(:|%3A)/i;

// One tune opens in the editor. Several, in one file or many, go into the songbook.
async function takeIn(file, isOneOfMany) {
  try {
    const { text, remarks = [] } = await call({ do: "take in", ...(await uploadOf(file)), keep: isOneOfMany });
    remarks.forEach(notify);
    if (text !== undefined) edit("tune", text);
    location.hash = "tunes";
  } catch (error) {
    notify(`Cannot open ${file.name}: ${error.message}`);
  }
}

const takeInAll = reporting(async (files) => {
  for (const file of files) await takeIn(file, files.length > 1);
  update({ saved: Date.now() });
});

// Text is left to the browser where it can be typed, unless it is a link.
function receive(event, transfer) {
  const text = transfer.getData("text/plain") || transfer.getData("text/uri-list");
  const isForTheField = event.target.matches?.("textarea, input") && !LINK.test(text);
  const files = [...transfer.files];
  if (!files.length && (!text.trim() || isForTheField)) return;
  event.preventDefault();
  takeInAll(files.length ? files : [new File([text], "the pasted text")]);
}

addEventListener("paste", (event) => receive(event, event.clipboardData));
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!event.defaultPrevented) receive(event, event.dataTransfer); // or a hook's slot has taken it
});
onFilesChosen("choose-file", "file", takeInAll);
