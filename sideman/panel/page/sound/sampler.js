// Plays sampled instruments into any audio context. sideman/sound/synthesis.py does the same for .wav files.

const FULL_SCALE = 32768;
const LOUDEST = 127; // velocity
const SILENCE = 1e-5; // the gain at which a release is over
const LONGEST_RELEASE = 2.5; // seconds
const LONGEST_NOTE = 30;
const HUSH = 0.06; // seconds for a release that cuts a note off
const GLIDE = 0.003; // seconds: the time constant of a step of a bend or a swell
const OPEN = 18000; // Hz; a filter above this does nothing that can be heard
const BUTTERWORTH = -3.01; // a low-pass node's Q is in decibels
const LIMITER = { threshold: -6, knee: 0, ratio: 20, attack: 0.002, release: 0.15 };

// From the server's bytes: the length of some JSON, the JSON, and then each sample's frames.
export function unpackInstrument(bytes, sampleRate) {
  const start = Uint32Array.BYTES_PER_ELEMENT;
  const end = start + new DataView(bytes).getUint32(0, true);
  const { lengths, keys } = JSON.parse(new TextDecoder().decode(bytes.slice(start, end)));
  const frames = new Int16Array(bytes.slice(end));
  let at = 0;
  const samples = lengths.map((length) => {
    const buffer = new AudioBuffer({ length, sampleRate });
    const data = buffer.getChannelData(0);
    for (let frame = 0; frame < length; frame++) data[frame] = frames[at++] / FULL_SCALE;
    return buffer;
  });
  return { keys, samples };
}

// The time constant of an exponential fall from 1 to `gain` in so many seconds.
const timeConstant = (seconds, gain) => seconds / -Math.log(gain);

export class Sampler {
  instruments = {}; // by part
  #context;
  #mix;
  #limiter;
  #faders = {};
  #sounding = new Set(); // for each voice, the function that ends it

  constructor(context) {
    this.#context = context;
    this.#mix = new GainNode(context);
    this.#limiter = new DynamicsCompressorNode(context, LIMITER);
    this.#mix.connect(this.#limiter).connect(context.destination);
  }

  // `bytes` are the floats of the left side's echo, and then the right's.
  addRoom(bytes) {
    const floats = new Float32Array(bytes);
    const length = floats.length / 2;
    const buffer = new AudioBuffer({ length, numberOfChannels: 2, sampleRate: this.#context.sampleRate });
    buffer.copyToChannel(floats.subarray(0, length), 0);
    buffer.copyToChannel(floats.subarray(length), 1);
    this.#mix.connect(new ConvolverNode(this.#context, { buffer, disableNormalization: true })).connect(this.#limiter);
  }

  setLevel(part, level) {
    this.#fader(part).gain.value = level;
  }

  // Starts a note, and gives the functions that end it and inflect it. An inflection's kind is "cents" or "gain".
  start(part, pitch, velocity, time) {
    const { keys, samples } = this.instruments[part] ?? { keys: [] };
    const voices = (keys[pitch] ?? []).filter((voice) => voice.lowest_velocity <= velocity && velocity <= voice.highest_velocity);
    const started = voices.map((voice) => this.#startVoice(voice, samples[voice.sample], velocity, time, this.#fader(part)));
    return {
      end: (endTime) => started.forEach(({ end }) => end(endTime)),
      inflect: (when, kind, value) => started.forEach(({ inflectable }) => inflectable[kind].setTargetAtTime(value, when, GLIDE)),
    };
  }

  // A whole note of a take, whose times count from `origin`.
  play({ part, pitch, velocity, start, end, inflections }, origin) {
    const note = this.start(part, pitch, velocity, origin + start);
    for (const [time, kind, value] of inflections) note.inflect(origin + start + time, kind, value);
    note.end(origin + end);
  }

  hush() {
    this.#sounding.forEach((cut) => cut());
    this.#sounding.clear();
  }

  #fader(part) {
    if (!this.#faders[part]) {
      this.#faders[part] = new GainNode(this.#context);
      this.#faders[part].connect(this.#mix);
    }
    return this.#faders[part];
  }

  #startVoice(voice, buffer, velocity, time, output) {
    const context = this.#context;
    const source = new AudioBufferSourceNode(context, { buffer, playbackRate: voice.rate / buffer.sampleRate });
    if (voice.loop) {
      const [loopStart, loopEnd] = voice.loop.map((frame) => frame / buffer.sampleRate);
      Object.assign(source, { loop: true, loopStart, loopEnd });
    }
    const envelope = this.#envelope(voice, time);
    const volume = new GainNode(context, { gain: voice.gain * (velocity / LOUDEST) ** 2 });
    const swell = new GainNode(context);
    this.#filtered(source, voice.cutoff, time).connect(envelope).connect(swell).connect(volume);
    volume.connect(new StereoPannerNode(context, { pan: voice.pan })).connect(output);
    const sources = voice.vibrato ? [source, this.#vibrato(source, voice.vibrato, time)] : [source];
    const stopAt = (when) => sources.forEach((each) => each.stop(when));
    source.start(time);
    stopAt(time + LONGEST_NOTE);

    const cut = () => {
      volume.gain.setTargetAtTime(0, context.currentTime, timeConstant(HUSH, SILENCE));
      stopAt(context.currentTime + HUSH);
    };
    this.#sounding.add(cut);
    source.addEventListener("ended", () => this.#sounding.delete(cut));
    const end = (endTime) => {
      if (!this.#sounding.has(cut)) return;
      const at = Math.max(endTime, time + voice.attack + 1 / buffer.sampleRate);
      envelope.gain.cancelScheduledValues(at).setTargetAtTime(0, at, timeConstant(voice.release, SILENCE));
      stopAt(at + Math.min(voice.release, LONGEST_RELEASE));
    };
    return { end, inflectable: { cents: source.detune, gain: swell.gain } };
  }

  // The decay is a fall towards silence that is halted, so that a release can take over from wherever it is.
  #envelope({ attack, level: [[held], [settled, sustain]] }, time) {
    const node = new GainNode(this.#context, { gain: 0 });
    node.gain.setValueAtTime(0, time).linearRampToValueAtTime(1, time + attack);
    node.gain.setTargetAtTime(0, time + held, timeConstant(settled - held, sustain)).setValueAtTime(sustain, time + settled);
    return node;
  }

  #filtered(source, cutoff, time) {
    if (cutoff.every(([, hertz]) => hertz > OPEN)) return source;
    const [[, frequency], ...later] = cutoff.map(([seconds, hertz]) => [time + seconds, Math.min(hertz, this.#context.sampleRate / 2)]);
    const filter = new BiquadFilterNode(this.#context, { frequency, Q: BUTTERWORTH });
    filter.frequency.setValueAtTime(frequency, time);
    for (const [when, hertz] of later) filter.frequency.exponentialRampToValueAtTime(hertz, when);
    return source.connect(filter);
  }

  #vibrato(source, [delay, frequency, cents], time) {
    const oscillator = new OscillatorNode(this.#context, { frequency });
    oscillator.connect(new GainNode(this.#context, { gain: cents })).connect(source.detune);
    oscillator.start(time + delay);
    return oscillator;
  }
}
