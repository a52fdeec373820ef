// What a batch can become: records for a catalogue, and a corpus.

import { go, link } from "../address.js";
import { path, post, request } from "../api.js";
import { fill, h } from "../dom.js";
import { exportButtons, save, stem } from "../parts/download.js";
import { field } from "../parts/fields.js";
import { bullets, section } from "../parts/layout.js";
import { action, message } from "../parts/states.js";
import { askingToReplace, nameField, nameInput } from "../train/naming.js";
import { count } from "../wording.js";

export function exportForms({ id, name }) {
  const address = path`v1/batches/${id}/results`;
  const records = h("input", { type: "file", accept: ".xml,.marcxml", required: true });
  const outcome = h("div");

  async function addToRecords() {
    const [body] = records.files;
    const response = await request("POST", address, { query: { format: "marcxml" }, body });
    save(`${stem(body.name)}.attributed.xml`, await response.blob());
    const [matched, unplaced] = ["X-Records-Matched", "X-Rows-Unplaced"].map((name) => response.headers.get(name));
    const left = Number(unplaced) ? ` ${count(Number(unplaced), "row")} with a name went to no record.` : "";
    const conflicts = Object.entries(JSON.parse(response.headers.get("X-Conflicts")) ?? {}).map(([row, why]) => `Row ${row}: ${why}`);
    const more = response.headers.get("X-Rows-In-Conflict") - conflicts.length;
    if (more > 0) conflicts.push(`And ${more} more. "pianoprint batches export --records" lists them all.`);
    fill(outcome, h("p.note", `Records that match a row: ${matched}.${left}`), conflicts.length > 0 && bullets(conflicts));
  }

  return section(
    "Export",
    "Every row, whatever the filter. Decisions are marked apart from the model's suggestions.",
    exportButtons(name || "batch", (format) => request("GET", address, { query: { format } })),
    h(
      "form.stack",
      { onsubmit: action(outcome, addToRecords) },
      field("Your own records, as MARCXML", records, "You get a copy with the performers added."),
      h("button", "Add to my MARC records"),
      outcome,
    ),
  );
}

export function corpusForm({ id }, signal) {
  const name = nameInput();
  const outcome = h("div");

  async function make() {
    const chosen = name.value.trim();
    const corpus = await askingToReplace(chosen, (replace) => post(path`v1/batches/${id}/corpus`, { json: { name: chosen, replace } }));
    if (!corpus) return;
    const made = h("a", { href: link("corpus", { name: corpus.name }) }, "The corpus");
    if (corpus.left_out.length) fill(outcome, message(made, ` leaves out the rows with several performers: ${corpus.left_out.join(", ")}.`));
    else if (!signal.aborted) go("corpus", { name: corpus.name });
  }

  return section(
    "Make a corpus",
    "Of the rows that are decided for one performer, to train a model on.",
    h("form.stack", { onsubmit: action(outcome, make) }, nameField("Corpus name", name), h("button", "Make the corpus"), outcome),
  );
}
