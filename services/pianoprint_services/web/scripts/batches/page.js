// Batches: send in a whole archive, and find the batches that there are.

import { link } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { badge, pageHead, section, table } from "../parts/layout.js";
import { listModels } from "../parts/models.js";
import { onChange, poll } from "../parts/polling.js";
import { empty } from "../parts/states.js";
import { isLive } from "../train/job-wording.js";
import { moment, number, percent } from "../wording.js";
import { batchTitle } from "./findings.js";
import { uploadForm } from "./upload.js";

function batchTable(batches) {
  const row = (batch) => [
    h("a", { href: link("batch", { id: batch.id }) }, batchTitle(batch)),
    [badge(batch.state), batch.state === "running" && ` ${percent(batch.progress)}`],
    number(batch.counts.rows),
    batch.warning ? "No label checked" : number(batch.counts.doubts),
    number(batch.counts.decided),
    moment(batch.created),
  ];
  const headings = ["Batch", "State", "Rows", "Doubted", "Decided", "Submitted"];
  return batches.length ? table(headings, batches.map(row)) : empty("No batch has been sent yet.");
}

export default async function batches(query, signal) {
  const [list, outcome] = [h("div"), h("div")];
  const show = onChange((found) => fill(list, batchTable(found)));
  async function refresh() {
    const found = await get("v1/batches", { signal });
    show(found.batches);
    return { live: found.batches.some(isLive), roots: found.archive_roots };
  }
  const [models, { live, roots }] = await Promise.all([listModels(signal), refresh()]);
  if (live) poll(async () => (await refresh()).live, { milliseconds: 2000, signal, outcome });

  const layout = `A zip${roots.length ? " or a folder" : ""} of audio or MIDI files. Put your catalogue in it as a CSV, and the attributions that it already has are checked.`;
  return h(
    "div.sections",
    pageHead("Batches", "Attribute a whole archive, review what looks wrong, and take the records back to your catalogue."),
    h("div.card", section("New batch", layout, uploadForm(models, roots, signal))),
    section("Batches so far", null, outcome, list),
  );
}
