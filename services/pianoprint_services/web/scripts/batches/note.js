// The field for a row's note. What is typed stays with the tab until the server has it.

import { h } from "../dom.js";

/** `held` is the note that the server has. */
export function noteField(address, held) {
  const key = `note ${address}`;
  const input = h("input", { type: "text", autocomplete: "off" });
  const oneLine = (words) => words.replace(/\s+/g, " ").trim(); // the field cannot hold a line break
  const unsaved = () => oneLine(input.value) !== oneLine(held);
  const text = () => (unsaved() ? input.value.trim() : held);

  function remember() {
    if (unsaved()) sessionStorage.setItem(key, JSON.stringify({ held, typed: input.value }));
    else sessionStorage.removeItem(key);
  }

  function stored(now) {
    held = now;
    remember();
  }

  /** A colleague's new note goes in front of what was typed, so that storing the one does not drop the other. */
  function changedTo(now) {
    if (!unsaved()) input.value = oneLine(now);
    else if (now !== held && !input.value.includes(oneLine(now))) input.value = `${oneLine(now)} ${input.value}`;
    stored(now);
  }

  const [current, draft] = [held, JSON.parse(sessionStorage.getItem(key))];
  [held, input.value] = draft ? [draft.held, draft.typed] : [held, oneLine(held)];
  changedTo(current);
  input.addEventListener("input", remember);
  return { input, text, unsaved, stored, changedTo };
}
