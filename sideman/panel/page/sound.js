// A small synthesiser. It plays into any audio context, at times on that context's clock.

const CHORDS = 1;
const BASS = 2;
const DRUMS = 9;
const LONGEST = 12; // seconds; a note whose end was lost still ends

// harmonics: the waveform. bright: the filter, in multiples of the pitch. hold: the level after the attack.
const LEADS = {
  jazz: { harmonics: [1, 0.7, 0.55, 0.3, 0.22, 0.12, 0.08], bright: 4, attack: 0.018, hold: 0.75, level: 0.3, vibrato: 7 },
  folk: { harmonics: [1, 0.3, 0.16, 0.05, 0.03], bright: 6, attack: 0.025, hold: 0.85, level: 0.28, vibrato: 10 },
  pop: { harmonics: [1, 0.25, 0.4, 0.1, 0.18, 0.04, 0.08], bright: 5, attack: 0.008, hold: 0.5, level: 0.3, vibrato: 5 },
};
const KEYS = { harmonics: [1, 0.35, 0.1, 0.12, 0.02], bright: 5, attack: 0.004, hold: 0.25, level: 0.13 };
const UPRIGHT = { harmonics: [1, 0.6, 0.25, 0.1], bright: 5, attack: 0.006, hold: 0.35, level: 0.36 };
// By General MIDI note: the noise's filter, its frequency, how long it rings and how loud it is.
const KIT = {
  37: ["bandpass", 1800, 0.015, 0.7],
  38: ["bandpass", 2200, 0.05, 0.6],
  42: ["highpass", 8000, 0.015, 0.22],
  44: ["highpass", 6000, 0.012, 0.2],
  51: ["highpass", 7000, 0.13, 0.16],
};

function noise(context, seconds, envelope) {
  const buffer = context.createBuffer(1, context.sampleRate * seconds, context.sampleRate);
  buffer.getChannelData(0).forEach((_, at, data) => (data[at] = (Math.random() * 2 - 1) * envelope(at / data.length)));
  return buffer;
}

export class Synth {
  style = "jazz";
  #sounding = new Map();

  constructor(context) {
    this.context = context;
    this.hiss = noise(context, 1, () => 1);
    this.mix = new GainNode(context);
    const limiter = new DynamicsCompressorNode(context, { threshold: -12, ratio: 8 });
    const room = new ConvolverNode(context, { buffer: noise(context, 1.2, (share) => (1 - share) ** 4) });
    this.mix.connect(limiter).connect(context.destination);
    this.mix.connect(room).connect(new GainNode(context, { gain: 0.25 })).connect(limiter);
  }

  play(part, [status, pitch, velocity], time) {
    const channel = status & 15;
    const key = `${part} ${channel} ${pitch}`;
    this.#sounding.get(key)?.(time);
    this.#sounding.delete(key);
    if (status >> 4 !== 9 || !velocity) return;
    const loudness = (velocity / 100) ** 1.6;
    if (part === "band" && channel === DRUMS) return this.#drum(pitch, loudness, time);
    const timbre = part === "lead" ? LEADS[this.style] : { [CHORDS]: KEYS, [BASS]: UPRIGHT }[part === "band" ? channel : CHORDS];
    this.#sounding.set(key, this.#tone(timbre, pitch, loudness, time));
  }

  hush() {
    this.#sounding.forEach((release) => release(this.context.currentTime));
    this.#sounding.clear();
  }

  #tone({ harmonics, bright, attack, hold, level, vibrato = 0 }, pitch, loudness, time) {
    const { context } = this;
    const frequency = 440 * 2 ** ((pitch - 69) / 12);
    const periodicWave = new PeriodicWave(context, { imag: [0, ...harmonics] });
    const tone = new OscillatorNode(context, { frequency, periodicWave });
    const filter = new BiquadFilterNode(context, { frequency: Math.min(frequency * bright * (0.6 + loudness), 16000) });
    const volume = new GainNode(context, { gain: 0 });
    volume.gain.setTargetAtTime(level * loudness, time, attack / 2);
    volume.gain.setTargetAtTime(level * loudness * hold, time + attack * 3, 0.3);
    tone.connect(filter).connect(volume).connect(this.mix);
    const wobble = new OscillatorNode(context, { frequency: 5.2 });
    const depth = new GainNode(context, { gain: 0 });
    depth.gain.setTargetAtTime(vibrato, time + 0.25, 0.2);
    wobble.connect(depth).connect(tone.detune);
    for (const source of [tone, wobble]) {
      source.start(time);
      source.stop(time + LONGEST);
    }
    return (end) => {
      const at = Math.max(end, time + attack * 3 + 0.001);
      volume.gain.setTargetAtTime(0, at, 0.025);
      for (const source of [tone, wobble]) source.stop(at + 0.25);
    };
  }

  #drum(pitch, loudness, time) {
    const { context } = this;
    const [type, frequency, ring, level] = KIT[pitch] ?? ["lowpass", 300, 0.07, 1.1];
    const source = KIT[pitch] ? new AudioBufferSourceNode(context, { buffer: this.hiss }) : new OscillatorNode(context, { frequency: 120 });
    source.frequency?.setTargetAtTime(48, time, 0.025);
    const volume = new GainNode(context, { gain: level * loudness });
    volume.gain.setTargetAtTime(0, time, ring);
    source.connect(new BiquadFilterNode(context, { type, frequency })).connect(volume).connect(this.mix);
    source.start(time);
    source.stop(time + ring * 7);
  }
}
