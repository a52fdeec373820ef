// The two ways to sound a span. Each gives the seconds reached (`now`), whether any is left (`advance`), and `close`.

import { Piano } from "./piano.js";

const AHEAD = 1.5; // seconds scheduled in advance: a hidden tab's timers fire only once a second
const LEAD_IN = 0.08;

let context;

export function synthesised(notes, start, end) {
  context ??= new AudioContext();
  context.resume();
  const piano = new Piano(context);
  const heard = notes.filter(([onset]) => onset >= start - 0.001 && onset < end);
  const last = heard.reduce((latest, [, offset]) => Math.max(latest, Math.min(offset, end + 0.3)), start);
  const zero = context.currentTime + LEAD_IN - start;
  const elapsed = () => Math.max(context.currentTime - zero, start);
  let next = 0;

  function advance() {
    for (; next < heard.length && heard[next][0] < elapsed() + AHEAD; next++) {
      const [onset, offset, pitch, velocity] = heard[next];
      piano.strike(pitch, velocity, zero + onset, zero + Math.min(offset, last));
    }
    return elapsed() <= last + 0.3;
  }
  advance();
  return { now: () => Math.min(elapsed(), last), advance, close: () => piano.close() };
}

/** The element's own clock is the only one, so the playhead waits while the sound does. */
export function recorded(audio, start, end) {
  audio.currentTime = start;
  // A refusal leaves it paused, and a source that fails raises the element's error.
  audio.play().catch(() => {});
  return {
    now: () => Math.min(audio.currentTime, end),
    advance: () => !audio.paused && audio.currentTime < end,
    close: () => audio.pause(),
  };
}
