// Everything about one recording: the answer, the roll, and the reasons for one pianist at a time.

import { post, Problem, request } from "../api.js";
import { announce, h } from "../dom.js";
import { Roll } from "../music/roll.js";
import { download, exportButtons, stem } from "../parts/download.js";
import { button, field, select } from "../parts/fields.js";
import { readCard } from "../parts/models.js";
import { Slot } from "../parts/states.js";
import { lanes, legend } from "./marks.js";
import { reasons } from "./reasons.js";
import { headline, LEVELS, verdict } from "./verdict.js";

const REPLACED = "The model has been replaced since it gave this answer, and the new one cannot explain it. Choose the file again.";

/** `midi` and `sound` are what `notesOf` gives for the file. */
export async function result(file, { midi, sound }, query, signal) {
  const explain = (performer, inner) => post("v1/explanations", { query: { ...query, performer }, body: midi, signal: inner });
  const [answer, card] = await Promise.all([post("v1/attributions", { query, body: midi, signal }), readCard(query.model, signal)]);
  const { notes } = answer.input.notes ? await post("v1/cleanups", { body: midi, signal }) : { notes: [] };
  const { audio } = answer.input;
  let saved = { attribution: answer };
  const save = () => download(`${stem(file.name)}.json`, { file: file.name, ...saved });
  // From the answer that is shown, since the model's name may stand for another version by now. No record holds segments.
  const record = (format) => request("POST", "v1/records", { query: { format, file: file.name }, json: { ...answer, segments: [] } });
  const records = exportButtons(stem(file.name), record, ["csv", "marcxml", "pbcore", "linked-art"]);
  const top = verdict(file, answer, button("Download the result", save, { class: "small" }), h("details", h("summary", "For a catalogue"), records));
  announce(`${file.name}: ${headline(answer)}. ${LEVELS[answer.confidence].name}.`);
  if (!notes.length && !audio) return top;
  const roll = new Roll(notes, { title: file.name, legend: answer.ranking.length > 0 && legend(), audio, sound });
  if (!answer.ranking.length) return h("div.sections", top, roll.element);

  // The answer stands even where its explanation is refused.
  const slot = new Slot(signal);
  const title = h("h2");
  function ask(performer) {
    title.textContent = performer === answer.performer ? `Why ${performer}` : `The case for ${performer}`;
    saved = { attribution: answer };
    roll.mark(lanes(answer));
    slot.load("Weighing the evidence…", async (inner) => {
      const explanation = await explain(performer, inner);
      if (explanation.attribution.model.version !== answer.model.version) throw new Problem(REPLACED);
      saved = explanation;
      roll.mark(lanes(answer, explanation));
      return reasons(explanation, roll);
    });
  }

  const first = answer.ranking[0].performer;
  const names = card.performers.map(({ name }) => name);
  const picker = select(names.toSorted((a, b) => a.localeCompare(b)), first, { onchange: () => ask(picker.value) });
  ask(first);
  return h(
    "div.sections",
    top,
    h("section.stack", { "aria-label": "Evidence" }, h("div.row.apart.ends", title, field("Explain a pianist", picker)), roll.element, slot.element),
  );
}
