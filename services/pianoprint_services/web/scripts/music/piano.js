// A small piano voice: two slightly detuned strings, whose upper partials die away first.

const PARTIALS = [0, 1, 0.55, 0.3, 0.2, 0.11, 0.07, 0.025, 0.03, 0.015]; // the hammer strikes near the 7th's node
// Strings of equal strength would cancel out on every beat, and sound like a tremolo.
const STRINGS = [{ detune: 0, strength: 1.1 }, { detune: 3, strength: 0.3 }];
const ATTACK = 0.004; // seconds
const DAMPING = 0.06;

export class Piano {
  #context;
  #strings;
  #output;

  constructor(context) {
    this.#context = context;
    this.#strings = STRINGS.map(({ detune, strength }) => {
      const imag = PARTIALS.map((partial) => partial * strength);
      return { detune, periodicWave: new PeriodicWave(context, { imag, disableNormalization: true }) };
    });
    this.#output = new GainNode(context);
    // Without it, a loud chord in both hands would clip.
    const limiter = new DynamicsCompressorNode(context, { threshold: -14, ratio: 10 });
    this.#output.connect(limiter).connect(context.destination);
  }

  /** `at` and `until` are on the context's clock. */
  strike(pitch, velocity, at, until) {
    const context = this.#context;
    const frequency = 440 * 2 ** ((pitch - 69) / 12);
    const force = velocity / 127;
    const ring = 1.1 * 2 ** ((60 - pitch) / 24); // bass strings ring longer
    const peak = 0.008 + 0.16 * force ** 2;
    const release = Math.max(until, at + 0.05);

    const tone = new BiquadFilterNode(context, { Q: -3 });
    const cutoff = (hertz) => Math.min(hertz, context.sampleRate / 2);
    tone.frequency.setValueAtTime(cutoff(600 + frequency * (2 + 8 * force)), at);
    tone.frequency.setTargetAtTime(cutoff(300 + frequency * 1.5), at, ring / 2);
    const level = new GainNode(context, { gain: 0 });
    level.gain.setValueAtTime(0, at).linearRampToValueAtTime(peak, at + ATTACK);
    level.gain.setTargetAtTime(0, at + ATTACK, ring).setTargetAtTime(0, release, DAMPING);
    tone.connect(level).connect(this.#output);
    for (const tuning of this.#strings) {
      const string = new OscillatorNode(context, { ...tuning, frequency });
      string.connect(tone);
      string.start(at);
      string.stop(Math.min(release + 8 * DAMPING, at + 8 * ring));
    }
  }

  /** Silence it for good, without a click. */
  close() {
    this.#output.gain.setTargetAtTime(0, this.#context.currentTime, 0.02);
    setTimeout(() => this.#output.disconnect(), 200);
  }
}
