// The form that starts a batch.

import { go } from "../address.js";
import { upload } from "../api.js";
import { h } from "../dom.js";
import { stem } from "../parts/download.js";
import { field } from "../parts/fields.js";
import { DEFAULT_MODEL, modelPicker } from "../parts/models.js";
import { action, uploadMeter } from "../parts/states.js";

const COLUMNS = {
  file_column: "File name",
  id_column: "Identifier",
  performer_column: "Present attribution",
  shortlist_column: "Shortlist",
  start_column: "Start time",
  end_column: "End time",
  uri_column: "Performer's URI",
};

// crypto.randomUUID is missing from a page that another machine serves over plain HTTP.
const newToken = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** `roots` are the folders of the server that a batch may read in place. */
export function uploadForm(models, roots, signal) {
  const zip = h("input", { type: "file", accept: ".zip", required: true });
  const folder = h("input", { type: "text", placeholder: roots[0], spellcheck: "false" });
  const name = h("input", { type: "text", name: "name", maxlength: 200 });
  const [catalogue, ...headings] = ["catalogue", ...Object.keys(COLUMNS)].map((key) => h("input", { type: "text", name: key }));
  const columns = h(
    "details",
    h("summary", "Name the catalogue's columns"),
    h(
      "div.stack",
      h("p.note", "Usual headings are found without this. Type a heading as it stands in your CSV."),
      h("div.tiles", headings.map((input) => field(COLUMNS[input.name], input))),
      field("Which CSV", catalogue, 'Its path, if the zip holds several. "none" uses no catalogue.'),
    ),
  );
  const outcome = h("div");
  let model = DEFAULT_MODEL;
  // It changes with the form, so sending the same form again after a lost answer starts no second batch.
  let token = newToken();
  /** A batch has one source, so choosing either empties the other. */
  function chosen(title, other) {
    other.value = "";
    zip.required = !folder.value.trim();
    if (title && name.value === name.defaultValue) name.value = name.defaultValue = title.slice(0, 200);
  }
  zip.addEventListener("change", () => chosen(stem(zip.files[0]?.name ?? ""), folder));
  folder.addEventListener("input", () => chosen(folder.value.trim().split(/[\\/]/).findLast(Boolean), zip));

  async function send() {
    const typed = [name, catalogue, ...headings].map((input) => [input.name, input.value.trim()]);
    const query = { model, folder: folder.value.trim(), ...Object.fromEntries(typed) };
    const onProgress = uploadMeter(outcome, "Matching the files to the catalogue…");
    if (query.folder) onProgress(1);
    try {
      const job = await upload("POST", "v1/batches", zip.files[0], { query, headers: { "Idempotency-Key": token }, onProgress });
      if (!signal.aborted) go("batch", { id: job.id });
    } catch (error) {
      if (/column|heading|catalogue/i.test(error.message)) columns.open = true;
      throw error;
    }
  }

  return h(
    "form.stack",
    { onsubmit: action(outcome, send), oninput: () => (token = newToken()) },
    h(
      "div.tiles",
      field("Zip of recordings", zip),
      roots.length > 0 && field("Or a folder on the server", folder, `Read where it is, under ${roots.join(" or ")}.`),
      field("Batch name", name),
      modelPicker(models, model, (picked) => (model = picked)),
    ),
    columns,
    h("button.primary", "Start the batch"),
    outcome,
  );
}
