// Plays one thing at a time, and shows what that is beside the controls to seek and to stop.

import { announce, fill, h } from "../dom.js";
import { clock } from "../wording.js";
import { recorded, synthesised } from "./voices.js";

const transport = document.getElementById("transport");

let finish = null;

export function stop() {
  finish?.();
}

/**
 * Notes are [onset, offset, pitch, velocity], in order of onset. A `sound` is heard in their place, while it can be played.
 * `whole` is the span in which one can seek. `onTime` gets the seconds reached, and at last null.
 */
export function play(notes, { label, start = 0, end = Infinity, sound, whole, onTime = () => {} }) {
  stop();
  const time = h("span");
  const caller = document.activeElement;
  let [voice, frame, dragging, reached] = [null, null, false, start];

  function begin(from) {
    voice?.close();
    voice = sound?.playable ? recorded(sound.audio, from, Math.min(end, whole.end)) : synthesised(notes, from, end);
  }

  function seek() {
    [end, dragging] = [whole.end, false];
    begin(slider.valueAsNumber);
  }
  const slider = whole && h("input", { type: "range", "aria-label": "Position", min: whole.start, max: whole.end, step: "any", onchange: seek });
  slider?.addEventListener("input", () => (dragging = true));
  slider?.addEventListener("pointerup", () => setTimeout(() => (dragging = false))); // let go where it was, it has no change

  function follow() {
    const now = dragging ? slider.valueAsNumber : voice.now();
    time.textContent = clock(now);
    if (slider && !dragging) [slider.value, slider.ariaValueText] = [now, clock(now)];
    onTime(now);
    frame = requestAnimationFrame(follow);
  }

  function advance() {
    reached = voice.now();
    if (!voice.advance() && !dragging) stop();
  }

  // By now the sound has turned to its next source or has none left, and its clock is back at zero.
  const fallBack = () => begin(reached);
  sound?.audio.addEventListener("error", fallBack);
  const timer = setInterval(advance, 50);
  finish = () => {
    finish = null;
    clearInterval(timer);
    cancelAnimationFrame(frame);
    sound?.audio.removeEventListener("error", fallBack);
    voice.close();
    if (transport.contains(document.activeElement)) caller.focus({ preventScroll: true });
    transport.hidden = true;
    onTime(null);
  };
  fill(transport, h("span.playing", label), slider, time, h("button.small", { type: "button", onclick: stop }, "Stop"));
  transport.hidden = false;
  announce(`Playing ${label}. Escape stops it.`);
  begin(start);
  follow();
}

addEventListener("keydown", (event) => event.key === "Escape" && stop());
