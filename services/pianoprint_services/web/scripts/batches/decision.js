// Deciding one row: accepting, rejecting or correcting the suggestion, keeping the label, or leaving a note.

import { get, request } from "../api.js";
import { announce, fill, h } from "../dom.js";
import { button, field } from "../parts/fields.js";
import { action, failure } from "../parts/states.js";
import { capital } from "../wording.js";
import { decisionBrief } from "./findings.js";
import { noteField } from "./note.js";
import { shortcut } from "./shortcuts.js";

/** `performers` are offered for a correction. `saved` stores a typed note, and tells whether all has been stored. */
export function decisionPanel(address, item, performers) {
  const suggested = item.attribution?.performer;
  const present = item.listed?.performer;
  const [standing, outcome] = [h("div"), h("div")];
  const note = noteField(address, item.note);
  const name = h("input", { type: "text", list: "performers", required: true, pattern: ".*\\S.*", autocomplete: "off" });
  const panel = h("section.card.stack", { "aria-label": "Decision", tabindex: -1 });
  let pending = Promise.resolve(true);
  let conflict = null; // the newest refusal of a change as stale
  let refusedNote = null;

  function show(now) {
    item = now;
    undo.hidden = !item.decision;
    fill(standing, item.decision && h("div.decided.stack.tight", decisionBrief(item.decision), item.note && h("p", item.note)));
  }

  /** With no `ruling`, the decision is withdrawn. */
  async function store(ruling) {
    const [{ revision }, text] = [item, note.text()];
    const call = ruling ? { json: { ...ruling, note: text, revision } } : { query: { revision } };
    try {
      show(await (await request(ruling ? "PUT" : "DELETE", `${address}/decision`, call)).json());
    } catch (error) {
      if (error.status !== 409) throw error;
      show(await get(address));
      note.changedTo(item.note);
      conflict = error;
      requestAnimationFrame(() => outcome.scrollIntoView({ block: "nearest" })); // by then it holds the refusal
      throw error;
    }
    if (ruling) note.stored(text);
    else note.changedTo(item.note);
    // Out of any field, so that the next key is a shortcut.
    if (panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
    const done = ruling?.action ? `${capital(ruling.action)}. ${item.decision?.performer ?? ""}` : "The note is stored.";
    announce(ruling ? done : "The decision is undone.");
  }

  /** Changes go one after another. One that was waiting behind a stale change was chosen on the same stale view. */
  function enqueue(ruling) {
    const before = conflict;
    const stored = pending.then(() => (conflict === before ? store(ruling) : Promise.reject(conflict)));
    pending = stored.then(() => true, () => false);
    return stored;
  }
  const change = (choose) => action(outcome, () => enqueue(choose()));

  async function saved() {
    if ((await pending) && note.unsaved() && note.text() !== refusedNote) {
      await enqueue({}).catch((error) => {
        if (error !== conflict) refusedNote = note.text();
        fill(outcome, failure(error));
      });
    }
    const stored = await pending;
    pending = Promise.resolve(true); // she has been shown the failure, and may move on at a second try
    return stored;
  }

  const undo = button("Undo", change(() => null), { class: "small", ...shortcut("U") });
  const decide = (word) => change(() => ({ action: word }));
  const correct = change(() => ({ action: "corrected", performer: name.value.trim() }));
  const addNote = change(() => ({}));
  note.input.addEventListener("keydown", (event) => event.key === "Enter" && (note.unsaved() ? addNote(event) : panel.focus()));
  const corrector = field("Someone else", name);
  name.ariaKeyShortcuts = "C";
  show(item);
  fill(
    panel,
    h("div.row.apart", h("h2.eyebrow", "Your decision"), undo),
    standing,
    h(
      "div.row",
      suggested && button(`Accept ${suggested}`, decide("accepted"), { class: "primary", ...shortcut("A") }),
      present && present !== suggested && button(`Keep ${present}`, decide("kept"), shortcut("K")),
      suggested && button("Reject", decide("rejected"), shortcut("R")),
    ),
    h("form.row.ends", { onsubmit: correct }, corrector, h("button", "Correct")),
    h("p.note", "Put ; between several names."),
    h("datalist", { id: "performers" }, performers.map((value) => h("option", { value }))),
    field("Note", note.input, "Stored when you decide, press Enter or move on. It changes no decision."),
    outcome,
  );
  return { element: panel, saved };
}
