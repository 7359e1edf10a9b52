// Playing a take's notes on the page's instruments. The live sound is silent meanwhile.

import { update } from "../state.js";
import { context, sampler, wakeAudio } from "./audio.js";

const LOOK_INTERVAL = 250; // milliseconds
const LOOK_AHEAD = 2; // seconds; a hidden tab's timers may fire only once a second
const LEAD_IN = 0.1;
const RINGING = 1;

let timer;

// `notes` are in order of time. `onPlace` is told, again and again, how many seconds in it is.
export async function hear(notes, from, onPlace) {
  await wakeAudio();
  stopHearing();
  update({ hearing: true });
  sampler.hush();
  const origin = context.currentTime + LEAD_IN - from;
  const length = lengthOf(notes);
  let next = 0;

  function schedule() {
    const place = context.currentTime - origin;
    for (; next < notes.length && notes[next].start < place + LOOK_AHEAD; next++) {
      if (notes[next].start >= Math.max(from, place)) sampler.play(notes[next], origin);
    }
    onPlace(Math.min(Math.max(place, from), length));
    if (place > length + RINGING) stopHearing();
  }
  timer = setInterval(schedule, LOOK_INTERVAL);
  schedule();
}

export function stopHearing() {
  if (timer === undefined) return;
  clearInterval(timer);
  timer = undefined;
  sampler.hush();
  update({ hearing: false });
}

export const lengthOf = (notes) => notes.reduce((latest, { end }) => Math.max(latest, end), 0);
