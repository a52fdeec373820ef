// A pattern or voicing where its pianist played it, in a dialog.

import { h } from "../dom.js";
import { stop } from "../music/player.js";
import { Roll } from "../music/roll.js";
import { button } from "../parts/fields.js";
import { empty, Slot } from "../parts/states.js";
import { capital, clock } from "../wording.js";
import { readExamples } from "./reading.js";

function excerpt({ title, album, notes, ...found }) {
  const legend = h("p.note", h("strong", title), album && ` · ${album}`, ` · ${clock(found.start)}`);
  return new Roll(notes, { title, legend, found }).element;
}

export function showInContext({ model, performer }, shape) {
  const closed = new AbortController();
  const slot = new Slot(closed.signal);
  // The dialog puts the page's own Stop button out of reach.
  const stopper = button("Stop", stop, { class: "small", hidden: true });
  const buttons = h("div.row", stopper, button("Close", () => dialog.close(), { class: "small", autofocus: true }));
  const dialog = h(
    "dialog.card",
    { "aria-label": `${capital(shape.words)}, in context` },
    h("div.stack", h("header.row.apart", h("h2", capital(shape.words)), buttons), slot.element),
  );
  dialog.addEventListener("close", () => {
    closed.abort();
    stop();
    dialog.remove();
  });
  // Within the page, it goes when the page does.
  document.getElementById("page").append(dialog);
  dialog.showModal();
  slot.load("Searching the recordings…", async (signal) => {
    const { examples, message } = await readExamples(model.name, performer.name, shape.key, signal);
    stopper.hidden = !examples.length;
    return examples.length ? h("div.stack", examples.map(excerpt), h("p.note", message)) : empty(message);
  });
}
