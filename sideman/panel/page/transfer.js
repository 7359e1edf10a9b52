// Files on their way to Sideman, and from it.

import { byId, make } from "./dom.js";

const MOST_MEGABYTES = 20;
const DOWNLOAD_TIME = 60_000; // milliseconds for which a file stays in memory

// Resolves to the file's name and its content in base 64, as a call takes them.
export function uploadOf(file) {
  return new Promise((resolve, reject) => {
    if (file.size > MOST_MEGABYTES * 2 ** 20) throw new Error(`it is over ${MOST_MEGABYTES} MB`);
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve({ name: file.name, data: reader.result.split(",")[1] ?? "" }));
    reader.addEventListener("error", () => reject(new Error("it cannot be read")));
    reader.readAsDataURL(file);
  });
}

export function offerDownload(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes]));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_TIME);
}

// A button that stands for a hidden file input. `listener` gets the files.
export function onFilesChosen(buttonId, inputId, listener) {
  byId(buttonId).addEventListener("click", () => byId(inputId).click());
  byId(inputId).addEventListener("change", ({ target }) => {
    if (target.files.length) listener([...target.files]);
    target.value = "";
  });
}
