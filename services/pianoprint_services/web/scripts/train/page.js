// Train: add a corpus, start a job, and find the jobs and models that there are.

import { link } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { badge, pageHead, section, table } from "../parts/layout.js";
import { allModels, subject } from "../parts/models.js";
import { onChange, poll } from "../parts/polling.js";
import { empty } from "../parts/states.js";
import { count, moment, percent } from "../wording.js";
import { isLive, jobTitle } from "./job-wording.js";
import { startForm } from "./start.js";
import { uploadForm } from "./upload.js";

const JOBS_SHOWN = 20;

function corpusTable(corpora) {
  const row = ({ name, family, performers, recordings, charts }) => [
    h("a", { href: link("corpus", { name }) }, name),
    {
      performers: `${count(recordings, "recording")} of ${count(performers, "pianist")}`,
      charts: count(charts, "chart"),
      continuo: `${count(recordings, "take")} by ${count(performers, "continuo player")}`,
    }[family],
  ];
  return corpora.length > 0 && table(["Corpus", "Holds"], corpora.map(row));
}

function jobTable(jobs) {
  const row = (job) => [
    h("a", { href: link("job", { id: job.id }) }, jobTitle(job)),
    [badge(job.state), job.state === "running" && ` ${percent(job.progress)}`, job.notice && h("p.note", job.notice)],
    moment(job.created),
  ];
  return jobs.length ? table(["Job", "State", "Submitted"], jobs.map(row)) : empty("No job has been started yet.");
}

function modelTiles(models) {
  const tile = ({ name, version, description, ...model }) =>
    h(
      "li.card.stack.tight",
      h("h3", h("a", { href: link("model", { name }) }, name)),
      h("p.note", `${subject(model)} · ${version}`),
      h("p", description),
    );
  return h("ul.plain.tiles", models.map(tile));
}

export default async function train(query, signal) {
  const listJobs = async () => (await get("v1/jobs", { query: { limit: JOBS_SHOWN }, signal })).jobs;
  const [{ corpora }, { recipes }, models, jobs] = await Promise.all([
    get("v1/corpora", { signal }),
    get("v1/recipes", { signal }),
    allModels(signal),
    listJobs(),
  ]);
  const [jobList, modelList, outcome] = [h("div"), h("div"), h("div")];
  const showJobs = onChange((found) => fill(jobList, jobTable(found)));
  const showModels = onChange((found) => fill(modelList, modelTiles(found)));
  showJobs(jobs);
  showModels(models);

  async function refresh() {
    const found = await listJobs();
    showJobs(found);
    showModels(await allModels(signal));
    return found.some(isLive);
  }
  if (jobs.some(isLive)) poll(refresh, { milliseconds: 2000, signal, outcome });

  const layout = "A zip with a folder of audio or MIDI files for each pianist, or with a CSV of paths and performers. Or a zip of chord charts, or of continuo takes with their scores.";
  const start = corpora.length
    ? startForm({ corpora, recipes, models, corpus: query.corpus, signal })
    : empty("Upload a corpus first. Then choose a recipe here.");
  return h(
    "div.sections",
    pageHead("Train", "Teach a model your own pianists, from recordings whose players you know, or your own chord charts."),
    h(
      "div.columns",
      h("div.card", section("1. Add a corpus", layout, uploadForm(signal), corpusTable(corpora))),
      h("div.card", section("2. Train a model", "The job goes on if you close this page.", start)),
    ),
    section("Jobs", jobs.length === JOBS_SHOWN && `The newest ${JOBS_SHOWN}.`, outcome, jobList),
    section("Models", null, modelList),
  );
}
