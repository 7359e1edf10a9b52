// Turns sound on and off, and schedules notes by their timestamps so that the groove stays steady.

import { Synth } from "./sound.js";

const CUSHION = 0.035; // seconds by which notes are held back, to hide the unevenness of their delivery
const DRIFT = 0.025;

export class Speaker {
  wanted = false;
  #synth = null;
  #offset = Infinity; // from the page's clock to the audio clock

  constructor(onChange) {
    this.onChange = onChange;
    // A browser lets sound start only after a gesture.
    for (const gesture of ["click", "keydown"]) addEventListener(gesture, () => this.want(this.wanted));
  }

  get audible() {
    return this.wanted && this.#synth?.context.state === "running";
  }

  want(wanted) {
    this.wanted = wanted;
    if (wanted && !this.#synth) {
      this.#synth = new Synth(new AudioContext({ latencyHint: "interactive" }));
      this.#synth.context.onstatechange = this.onChange;
    }
    if (wanted) this.#synth.context.resume();
    else this.hush();
    this.onChange();
  }

  hush() {
    this.#synth?.hush();
  }

  play(part, message, time, style) {
    if (!this.audible) return;
    const { currentTime } = this.#synth.context;
    const offset = currentTime - performance.now() / 1000;
    if (Math.abs(offset - this.#offset) > DRIFT) this.#offset = offset;
    const at = part === "player" ? currentTime : time + this.#offset + CUSHION;
    if (at < currentTime - 0.1 && message[0] >> 4 === 9) return; // stale, after the page was held up
    this.#synth.style = style;
    this.#synth.play(part, message, Math.max(at, currentTime));
  }
}
