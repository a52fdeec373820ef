// Plays one thing at a time, and shows what that is beside a button to stop it.

import { announce, fill, h } from "../dom.js";
import { clock } from "../wording.js";
import { Piano } from "./piano.js";

const AHEAD = 1.5; // seconds scheduled in advance: a hidden tab's timers fire only once a second
const LEAD_IN = 0.08;
const transport = document.getElementById("transport");

let context;
let finish = null;

export function stop() {
  finish?.();
}

/** Notes are [onset, offset, pitch, velocity], in order of onset. `onTime` gets the seconds reached, and at last null. */
export function play(notes, { label, start = 0, end = Infinity, onTime = () => {} }) {
  stop();
  context ??= new AudioContext();
  context.resume();
  const piano = new Piano(context);
  const heard = notes.filter(([onset]) => onset >= start - 0.001 && onset < end);
  const last = heard.reduce((latest, [, offset]) => Math.max(latest, Math.min(offset, end + 0.3)), start);
  const zero = context.currentTime + LEAD_IN - start;
  const now = () => Math.max(context.currentTime - zero, start);
  const time = h("span");
  const caller = document.activeElement;
  let next = 0;
  let frame;

  function schedule() {
    for (; next < heard.length && heard[next][0] < now() + AHEAD; next++) {
      const [onset, offset, pitch, velocity] = heard[next];
      piano.strike(pitch, velocity, zero + onset, zero + Math.min(offset, last));
    }
    if (now() > last + 0.3) stop();
  }

  function follow() {
    time.textContent = clock(now());
    onTime(Math.min(now(), last));
    frame = requestAnimationFrame(follow);
  }

  const timer = setInterval(schedule, 100);
  finish = () => {
    finish = null;
    clearInterval(timer);
    cancelAnimationFrame(frame);
    piano.close();
    if (transport.contains(document.activeElement)) caller.focus({ preventScroll: true });
    transport.hidden = true;
    onTime(null);
  };
  fill(transport, h("span.playing", label), time, h("button.small", { type: "button", onclick: stop }, "Stop"));
  transport.hidden = false;
  announce(`Playing ${label}. Escape stops it.`);
  schedule();
  follow();
}

addEventListener("keydown", (event) => event.key === "Escape" && stop());
