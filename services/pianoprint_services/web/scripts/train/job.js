// One job, followed until it ends: its progress, curves and log.

import { go, link } from "../address.js";
import { get, path, Problem, request } from "../api.js";
import { announce, fill, h } from "../dom.js";
import { save, stem } from "../parts/download.js";
import { button } from "../parts/fields.js";
import { badge, pageHead, section } from "../parts/layout.js";
import { onChange, poll } from "../parts/polling.js";
import { action, empty, failure, message } from "../parts/states.js";
import { capital, moment, percent } from "../wording.js";
import { curve } from "./curve.js";
import { isLive, jobTitle } from "./job-wording.js";

function transcriptionButtons({ id, request: { name } }) {
  const [address, outcome] = [path`v1/transcriptions/${id}`, h("div")];
  const download = async () => save(`${stem(name || "transcription")}.mid`, await (await request("GET", `${address}/midi`)).blob());
  async function remove() {
    if (!confirm("Delete this transcription and its listening copy?")) return;
    await request("DELETE", address);
    go("train");
  }
  return [h("div.row", button("Download the notes", action(outcome, download)), button("Delete the transcription", action(outcome, remove))), outcome];
}

function ending(job) {
  const { state, error, result } = job;
  if (state === "failed") return failure(new Problem(error));
  if (state === "cancelled") return h("p", "The job was cancelled, and published nothing.");
  if (result?.midi) return transcriptionButtons(job);
  if (result?.model) return h("a.button", { href: link("model", { name: result.model }) }, "Read the model card");
  return result?.report && h("a.button", { href: `.${result.report}` }, "Read the report");
}

function logView(address, signal) {
  const element = h("pre.log", { tabindex: 0, role: "group", "aria-label": "Lines of the log" });
  let after = 0;
  async function readOn() {
    const response = await request("GET", `${address}/log`, { query: { after }, signal });
    const lines = await response.text();
    const following = element.scrollTop + element.clientHeight >= element.scrollHeight - 8;
    after = response.headers.get("X-Last-Line");
    if (lines) element.append(lines);
    if (following) element.scrollTop = element.scrollHeight;
  }
  return { element, readOn };
}

export default async function job({ id = "" }, signal) {
  const address = path`v1/jobs/${id}`;
  const log = logView(address, signal);
  const [stage, notices, charts, refused, outage] = [h("p.row"), h("div.stack"), h("div"), h("div"), h("div")];
  const bar = h("progress", { "aria-label": "Progress" });

  async function askToCancel() {
    if (confirm("Cancel this job? Its work so far is lost.")) await request("DELETE", address);
  }
  const cancel = button("Cancel the job", action(refused, askToCancel));

  const showNews = onChange((job) => {
    const stopping = job.cancel_requested && isLive(job) && "Cancelling: waiting for the work to stop.";
    const notice = stopping || job.notice;
    fill(notices, notice && message(notice), ending(job));
    announce(notice || `The job is ${job.state}.`);
  });
  const showCurves = onChange(({ curves, live }) => {
    const drawn = Object.entries(curves).filter(([, points]) => points.length);
    const none = live ? "Curves appear here once the job has measured something." : "This job measured nothing.";
    fill(charts, drawn.length ? h("div.tiles.curves", drawn.map((each) => curve(...each))) : empty(none));
  });

  async function refresh() {
    const job = await get(address, { signal });
    await log.readOn();
    const { state, notice, error, result, cancel_requested } = job;
    bar.value = job.progress;
    cancel.hidden = !isLive(job) || cancel_requested;
    const doing = state !== "succeeded" && capital(job.stage || (state === "running" ? "starting" : ""));
    fill(stage, badge(state), h("strong", percent(job.progress)), h("span", doing));
    showNews({ id, request: job.request, state, notice, error, result, cancel_requested });
    showCurves({ curves: job.curves, live: isLive(job) });
    return job;
  }

  const first = await refresh();
  if (isLive(first)) poll(async () => isLive(await refresh()), { milliseconds: 1000, signal, outcome: outage });
  const { recipe, corpus } = first.request;
  const about = [recipe && `Recipe ${recipe}`, corpus && `corpus ${corpus}`, `submitted ${moment(first.created)}`];
  const [back, parent] = first.kind === "batch" ? [link("batch", { id }), "← The batch"] : [link("train"), "← Train"];
  return h(
    "div.sections",
    pageHead(jobTitle(first), capital(about.filter(Boolean).join(", ")), h("a", { href: back }, parent)),
    h("div.card.stack", stage, bar, notices, outage, refused, cancel),
    first.kind !== "transcription" && section("Curves", null, charts),
    section("Log", null, log.element),
  );
}
