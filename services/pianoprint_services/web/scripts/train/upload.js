// The form that uploads a corpus.

import { go } from "../address.js";
import { path, upload } from "../api.js";
import { fill, h } from "../dom.js";
import { field } from "../parts/fields.js";
import { action, uploadMeter } from "../parts/states.js";
import { askingToReplace, nameAfter, nameField, nameInput } from "./naming.js";

export function uploadForm(signal) {
  const name = nameInput();
  const zip = h("input", { type: "file", accept: ".zip", required: true });
  const outcome = h("div");
  zip.addEventListener("change", () => {
    if (zip.files.length && name.value === name.defaultValue) name.value = name.defaultValue = nameAfter(zip.files[0]);
  });

  async function send() {
    const chosen = name.value.trim();
    const corpus = await askingToReplace(chosen, (replace) => {
      const onProgress = uploadMeter(outcome, "Reading the files, transcribing any audio, and looking for copies…");
      return upload("PUT", path`v1/corpora/${chosen}`, zip.files[0], { query: { replace }, onProgress });
    });
    if (!corpus) fill(outcome);
    else if (!signal.aborted) go("corpus", { name: corpus.name });
  }

  return h(
    "form.stack",
    { onsubmit: action(outcome, send) },
    field("Zip of recordings or charts", zip),
    nameField("Corpus name", name),
    h("button", "Upload"),
    outcome,
  );
}
