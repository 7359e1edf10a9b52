// The scrolling piano roll. Times are seconds on the page's clock.

const SPAN = 12;
const LOWEST = 34;
const HIGHEST = 92;

export class Roll {
  notes = [];
  #marks = [];

  constructor(canvas) {
    this.canvas = canvas;
    const style = getComputedStyle(canvas);
    const colour = (name) => [name, style.getPropertyValue(`--${name}`)];
    this.colours = Object.fromEntries(["lead", "player", "raised", "quiet"].map(colour));
    const frame = (milliseconds) => {
      this.#draw(milliseconds / 1000);
      requestAnimationFrame(frame);
    };
    requestAnimationFrame(frame);
  }

  note(part, pitch, on, time) {
    const open = this.notes.find((note) => note.part === part && note.pitch === pitch && !note.end);
    if (open) open.end = time;
    this.notes = this.notes.filter((note) => !note.end || note.end > time - SPAN);
    if (on) this.notes.push({ part, pitch, start: time });
    if (on && part === "lead") this.canvas.dataset.notes = Number(this.canvas.dataset.notes ?? 0) + 1;
  }

  // A bar line, or with `text` a chord's name.
  mark(time, text) {
    this.#marks = [...this.#marks.filter((mark) => mark.time > time - SPAN), { time, text }];
  }

  #draw(now) {
    const { canvas, colours } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    const pen = canvas.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    pen.font = "13px system-ui, sans-serif";
    const x = (time) => width - 16 - (now - time) * Math.max(width / SPAN, 70);
    const y = (pitch) => 22 + (height - 30) * Math.min(Math.max((HIGHEST - pitch) / (HIGHEST - LOWEST), 0), 1);
    for (const { time, text } of this.#marks) {
      pen.fillStyle = text ? colours.quiet : colours.raised;
      if (text) pen.fillText(text, x(time) + 4, 17);
      else pen.fillRect(x(time), 0, 1, height);
    }
    for (const { part, pitch, start, end } of this.notes) {
      pen.fillStyle = colours[part];
      pen.globalAlpha = part === "lead" ? 1 : 0.7;
      pen.fillRect(x(start), y(pitch), Math.max(x(end ?? now) - x(start) - 1, 2), part === "lead" ? 5 : 3);
    }
    pen.globalAlpha = 1;
  }
}
