// One batch: its progress, its rows, and what can be made of them.

import { go, link } from "../address.js";
import { get, path, Problem, request } from "../api.js";
import { announce, fill, h } from "../dom.js";
import { button } from "../parts/fields.js";
import { badge, bullets, pageHead } from "../parts/layout.js";
import { onChange, poll } from "../parts/polling.js";
import { action, failure, message } from "../parts/states.js";
import { isLive } from "../train/job-wording.js";
import { capital, count, moment, number, percent } from "../wording.js";
import { batchTitle } from "./findings.js";
import { corpusForm, exportForms } from "./results.js";
import { rowList } from "./rows.js";

const ORIGINALS = "Your own files are not touched.";

function notices({ state, notice, error, cancel_requested }, hasFiles) {
  const stopping = cancel_requested && isLive({ state }) && "Cancelling: waiting for the work to stop.";
  return [
    (stopping || notice) && message(stopping || notice),
    state === "failed" && failure(new Problem(error)),
    state === "cancelled" && h("p", "The batch was cancelled. The rows that were finished are kept."),
    !hasFiles && h("p.note", "The upload has been deleted, so these rows cannot be heard or made into a corpus."),
  ];
}

function passedOver(groups) {
  const group = ({ why, count: all, files }) =>
    h("details", h("summary", `${why} (${count(all, "file")})`), h("div.note", bullets(files), all > files.length && h("p", `And ${number(all - files.length)} more.`)));
  return groups.length > 0 && h("section.stack.tight", { "aria-label": "Passed over" }, h("h2.eyebrow", "Files passed over"), groups.map(group));
}

export default async function batch(query, signal) {
  const { id = "" } = query;
  const [address, jobAddress] = [path`v1/batches/${id}`, path`v1/jobs/${id}`];
  const rows = rowList(query, signal);
  const [stage, notes, refused, outage] = [h("p.row"), h("div.stack"), h("div"), h("div")];
  const unchecked = h("p.message", { hidden: true });
  const bar = h("progress", { "aria-label": "Progress" });

  function deleting(label, question, target, afterwards) {
    async function work() {
      if (!confirm(question)) return;
      await request("DELETE", target);
      if (!signal.aborted) await afterwards();
    }
    return button(label, action(refused, work), { class: "small" });
  }
  const cancel = deleting("Cancel the batch", "Cancel this batch? The rows that are finished are kept.", jobAddress, refresh);
  const dropFiles = deleting(
    "Delete the upload",
    `Delete the batch's recordings? Results and decisions stay, but you can no longer listen or make a corpus. ${ORIGINALS}`,
    `${address}/files`,
    refresh,
  );
  const dropAll = deleting(
    "Delete the batch",
    `Delete this batch with its recordings, results and every decision? This cannot be undone. ${ORIGINALS}`,
    `${address}?discard_decisions=true`,
    () => go("batches"),
  );

  const results = h("div.columns");
  const showNews = onChange(([job, hasFiles]) => {
    fill(notes, notices(job, hasFiles));
    announce(`Batch ${job.state}.`);
  });

  async function refresh() {
    const [found, { notice, error, cancel_requested, stage: doing }] = await Promise.all([get(address, { signal }), get(jobAddress, { signal })]);
    const { state, progress, counts, has_files, warning } = found;
    const live = isLive(found);
    await rows.update(counts);
    [bar.value, bar.hidden] = [progress, !live];
    [cancel.hidden, dropFiles.hidden, dropAll.hidden] = [!live || cancel_requested, live || !has_files, live];
    results.hidden = live;
    [unchecked.textContent, unchecked.hidden] = [warning, !warning];
    const done = `${number(counts.attributed)} of ${count(counts.rows, "row")} attributed`;
    fill(stage, badge(state), live && h("strong", percent(progress)), h("span", done), state === "running" && h("span.note", capital(doing)));
    showNews([{ state, notice, error, cancel_requested }, has_files]);
    return found;
  }

  const first = await refresh();
  if (isLive(first)) poll(async () => isLive(await refresh()), { milliseconds: 1000, signal, outcome: outage });
  const source = first.catalogue ? `Catalogue ${first.catalogue}` : "No catalogue";
  const about = `${source}, model ${first.model.name}, submitted ${moment(first.created)}`;
  const log = h("a.note", { href: link("job", { id }) }, "Log");
  return h(
    "div.sections",
    pageHead(batchTitle(first), about, h("a", { href: link("batches") }, "← Batches")),
    h("div.card.stack", unchecked, h("div.row.apart", stage, h("div.row", log, cancel, dropFiles, dropAll)), bar, notes, passedOver(first.passed_over), outage, refused),
    rows.element,
    fill(results, h("div.card", exportForms(first)), h("div.card", corpusForm(first, signal))),
  );
}
