// Keeping a page up to date while something runs.

import { fill } from "../dom.js";
import { failure } from "./states.js";

/** Calls `step` at intervals until it gives false or the signal aborts. A failure shows in `outcome` while it lasts. */
export async function poll(step, { milliseconds, signal, outcome }) {
  for (let again = true; again; ) {
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
    if (signal.aborted) return;
    try {
      again = await step();
      fill(outcome);
    } catch (error) {
      if (!signal.aborted && !outcome.firstChild) fill(outcome, failure(error));
    }
  }
}

/** Wraps `draw` to run only when its value has changed, so that polling leaves the focus and selection alone. */
export function onChange(draw) {
  let last;
  return (value) => {
    const now = JSON.stringify(value);
    if (now !== last) draw(value);
    last = now;
  };
}
