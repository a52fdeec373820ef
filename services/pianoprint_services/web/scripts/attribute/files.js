// Several files, each with its answer in brief.

import { oneAtATime, post } from "../api.js";
import { notesOf } from "../audio/transcription.js";
import { fill, h } from "../dom.js";
import { download } from "../parts/download.js";
import { button } from "../parts/fields.js";
import { badge } from "../parts/layout.js";
import { count } from "../wording.js";
import { headline, LEVELS } from "./verdict.js";

export function fileList(files, query, { shown, show, clear, signal }) {
  const answers = [];
  const briefs = files.map(() => h("span.note", "Waiting…"));
  const choices = files.map((file, place) => {
    const choose = () => {
      choices.forEach((choice, other) => (choice.ariaPressed = other === place));
      show(file);
    };
    return button([h("span", file.name), briefs[place]], choose, { "aria-pressed": String(file === shown) });
  });
  const save = button("Download all", () => download("attributions.json", answers), { class: "small", hidden: true });

  const inTurn = oneAtATime();
  async function attribute(file, place) {
    try {
      const { midi } = await notesOf(file, (transcription) => fill(briefs[place], transcription.brief()), signal);
      const answer = await inTurn(() => post("v1/attributions", { query, body: midi, signal }));
      answers[place] = { file: file.name, ...answer };
      fill(briefs[place], headline(answer), " ", answer.performer && badge(answer.confidence, LEVELS[answer.confidence].name));
    } catch (error) {
      answers[place] = { file: file.name, error: error.message };
      fill(briefs[place], error.cancelled ? badge("cancelled", "Cancelled") : badge("failed", "No answer"));
    }
  }

  Promise.all(files.map(attribute)).then(() => (save.hidden = false));
  return h(
    "section.stack.tight",
    { "aria-label": "Files" },
    h("div.row.apart", h("p.eyebrow", count(files.length, "file")), h("div.row", save, button("Clear the list", clear, { class: "small" }))),
    h("div.files", choices),
  );
}
