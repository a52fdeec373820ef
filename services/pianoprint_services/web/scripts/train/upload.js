// The form that uploads a corpus.

import { go } from "../address.js";
import { path, upload } from "../api.js";
import { fill, h } from "../dom.js";
import { field } from "../parts/fields.js";
import { action } from "../parts/states.js";
import { percent } from "../wording.js";
import { isTaken, nameAfter, nameField, nameInput } from "./naming.js";

export function uploadForm(corpora, signal) {
  const name = nameInput();
  const zip = h("input", { type: "file", accept: ".zip", required: true });
  const outcome = h("div");
  zip.addEventListener("change", () => {
    if (zip.files.length && name.value === name.defaultValue) name.value = name.defaultValue = nameAfter(zip.files[0]);
  });

  async function send() {
    const chosen = name.value.trim();
    if (isTaken(chosen, corpora) && !confirm(`Replace the corpus "${chosen}"? The old one is not kept.`)) return;
    const bar = h("progress", { value: 0, "aria-label": "Upload" });
    const stage = h("p.note", "Uploading…");
    fill(outcome, bar, stage);
    const corpus = await upload(path`v1/corpora/${chosen}`, zip.files[0], (share) => {
      bar.value = share;
      stage.textContent = share < 1 ? `Uploading: ${percent(share)}` : "Reading the recordings and looking for copies…";
    });
    if (!signal.aborted) go("corpus", { name: corpus.name });
  }

  return h(
    "form.stack",
    { onsubmit: action(outcome, send) },
    field("Zip of recordings", zip),
    nameField("Corpus name", name),
    h("button", "Upload"),
    outcome,
  );
}
