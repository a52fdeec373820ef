// Loading, empty and failed states, and the rule that only the newest request may draw.

import { Problem } from "../api.js";
import { fill, h } from "../dom.js";
import { percent } from "../wording.js";

export const empty = (...text) => h("p.empty", text);
export const message = (...text) => h("p.message", text);
export const loading = (text) => h("p.loading", { role: "status" }, text);

export function failure(error, retry) {
  if (!(error instanceof Problem)) reportError(error);
  const text = error instanceof Problem ? error.message : "Something went wrong on this page. Reload it.";
  const passing = error.status === 0 || error.status >= 500;
  return h(
    "div.message.row.apart",
    error.cancelled ? { role: "status" } : { role: "alert", class: "problem" },
    h("span", text),
    retry && passing && h("button.small", { type: "button", onclick: retry }, "Try again"),
  );
}

/** Shows an upload in `outcome`, and `afterwards` once all is sent. Gives the function that takes the share sent. */
export function uploadMeter(outcome, afterwards) {
  const [bar, stage] = [h("progress", { value: 0, "aria-label": "Upload" }), h("p.note", "Uploading…")];
  fill(outcome, bar, stage);
  return (share) => {
    bar.value = share;
    stage.textContent = share < 1 ? `Uploading: ${percent(share)}` : afterwards;
  };
}

/** A place on the page that requests fill. A new load aborts the one before, as does the `parent` signal. */
export class Slot {
  #parent;
  #newest;

  constructor(parent, element = h("div")) {
    this.#parent = parent;
    this.element = element;
  }

  /** Gives false where the load was overtaken. With no `waiting` text, the old content stays meanwhile. */
  async load(waiting, make, retry = () => this.load(waiting, make)) {
    this.#newest?.abort();
    this.#newest = new AbortController();
    const signal = AbortSignal.any([this.#newest.signal, this.#parent].filter(Boolean));
    if (waiting) fill(this.element, loading(waiting));
    let content;
    try {
      content = await make(signal);
    } catch (error) {
      if (!signal.aborted) content = failure(error, retry);
    }
    if (!signal.aborted) fill(this.element, content);
    return !signal.aborted;
  }
}

/** A handler for a click or a submission that changes something. It ignores a second press while it works. */
export function action(outcome, work) {
  return async (event) => {
    event.preventDefault();
    const button = event.submitter ?? event.currentTarget;
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true"; // `disabled` would drop the focus
    fill(outcome);
    try {
      await work();
    } catch (error) {
      fill(outcome, failure(error));
    }
    button.ariaDisabled = null;
  };
}
