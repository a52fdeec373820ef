// One row under review: what the catalogue and the model say, the music itself, and the decision.

import { go, link } from "../address.js";
import { get, path, post, request } from "../api.js";
import { lanes, timelineKey } from "../attribute/marks.js";
import { rankingBars } from "../attribute/verdict.js";
import { originNote } from "../audio/origin.js";
import { listeningCopy, NO_AUDIO, NO_COPY, Sound } from "../audio/sound.js";
import { fill, h } from "../dom.js";
import { Roll } from "../music/roll.js";
import { button } from "../parts/fields.js";
import { bullets, pageHead, pairs } from "../parts/layout.js";
import { readCard } from "../parts/models.js";
import { action, empty, message, Slot } from "../parts/states.js";
import { count } from "../wording.js";
import { decisionPanel } from "./decision.js";
import { batchTitle, findingBadge, rowTitle, statusBadge, suggestion } from "./findings.js";
import { PAGE, readRows } from "./rows.js";
import { listenForShortcuts, shortcut } from "./shortcuts.js";

const REACH = 10; // places that a row may have moved in its list, through a colleague's decisions
const COPIES_SHOWN = 5;

const rowAddress = (id, number) => path`v1/batches/${id}/rows/${number}`;
const card = (title, ...content) => h("section.card.stack", { "aria-label": title }, h("h2.eyebrow", title), content);

/** The row before (-1) or after (1) the one that stood `at` a place. A decision may have taken that one out of the list. */
async function neighbour(view, number, at, step, signal) {
  const offset = Math.max(at - REACH, 0);
  const { rows } = await readRows(view, offset, 2 * REACH + 1, signal);
  const found = rows.findIndex((row) => row.number === number);
  const place = found >= 0 ? found + step : at - offset + Math.min(step, 0);
  return rows[place] && { ...view, number: rows[place].number, at: offset + place };
}

async function music(address, item, signal) {
  const body = await (await request("GET", `${address}/midi`, { signal })).blob();
  const within = { start: item.listed?.start, end: item.listed?.end };
  const known = item.attribution?.input;
  const { notes, input } = known?.notes === 0 ? { notes: [], input: known } : await post("v1/cleanups", { query: within, body, signal });
  const { audio } = input;
  if (!notes.length && !audio) return empty("There are no notes to hear.");
  const sound = () => (item.has_audio ? new Sound([listeningCopy(address)], NO_COPY) : new Sound([], NO_AUDIO));
  const listen = button("", () => roll.toggle(), { class: "unseen", tabindex: -1, "aria-hidden": "true", ...shortcut("L") });
  const roll = new Roll(notes, { title: rowTitle(item), legend: notes.length > 0 && h("p.note", timelineKey()), audio, sound, within });
  if (item.attribution?.ranking.length) roll.mark(lanes(item.attribution));
  return h("div.stack.tight", roll.element, originNote(audio, within), listen);
}

function suggested(item) {
  if (!item.attribution) return [h("p", statusBadge(item)), item.error && h("p", item.error)];
  const { performer, ranking, reasons, warnings } = item.attribution;
  const remarks = [...reasons, ...warnings];
  return [h("p", suggestion(item.attribution)), rankingBars(ranking, performer), remarks.length > 0 && h("div.note", bullets(remarks))];
}

function catalogued({ listed, audit }, header) {
  if (!listed) return h("p", "No row of the catalogue names this file.");
  return [
    h("p", listed.performer ? h("strong", listed.performer) : "No performer", " ", audit && findingBadge(audit)),
    audit && h("p", audit.reason),
    h("div.note", pairs(listed.cells.map((cell, place) => [header[place], cell]))),
  ];
}

async function copies(id, numbers, signal) {
  const items = await Promise.all(numbers.slice(0, COPIES_SHOWN).map((number) => get(rowAddress(id, number), { signal })));
  const line = (item) => [
    h("a", { href: link("row", { id, number: item.number }) }, `Row ${item.number}: ${rowTitle(item)}`),
    item.listed?.performer && `, catalogued as ${item.listed.performer}`,
    item.decision && `, ${item.decision.action}`,
  ];
  const more = numbers.length - items.length;
  return h("div.message", h("p", "The same performance, wholly or in part, as:"), bullets(items.map(line)), more > 0 && h("p", `And ${count(more, "more row")}.`));
}

export default async function review({ id = "", number = "1", at, ...listing }, signal) {
  const address = rowAddress(id, number);
  const [batch, item] = await Promise.all([get(path`v1/batches/${id}`, { signal }), get(address, { signal })]);
  // Reached from outside any list, a row has its neighbours in the catalogue.
  const [view, place] = at ? [{ ...listing, id }, Number(at) || 0] : [{ id, order: "catalogue" }, item.number - 1];
  // The model may have been deleted since, and any name can be typed without it.
  const { performers } = await readCard(batch.model.name, signal).catch(() => ({ performers: [] }));
  const panel = decisionPanel(address, item, performers.map(({ name }) => name));
  const [roll, same, outcome] = [new Slot(signal), new Slot(signal), h("div")];
  const silence = batch.has_files ? "This row has no file to hear." : "The upload has been deleted, so there is nothing to hear.";
  roll.load("Reading the notes…", (inner) => (item.file && batch.has_files ? music(address, item, inner) : empty(silence)));
  if (item.same_as.length) same.load(null, (inner) => copies(id, item.same_as, inner));

  const move = (step, end) =>
    action(outcome, async () => {
      // A key meant for the next row must not change this one's decision.
      panel.element.inert = true;
      let next;
      try {
        if (!(await panel.saved())) return;
        next = await neighbour(view, item.number, place, step);
        if (!next) fill(outcome, message(end));
        else if (!signal.aborted) go("row", next);
      } finally {
        panel.element.inert = Boolean(next);
      }
    });
  const back = h("a", { href: link("batch", { ...view, page: Math.floor(place / PAGE) + 1 }) }, `← ${batchTitle(batch)}`);
  back.addEventListener("click", async (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if ((await panel.saved()) && !signal.aborted) location.assign(back.href);
  });
  const page = h(
    "div.stack.review",
    h(
      "div.row.apart.ends",
      pageHead(rowTitle(item), null, [back, h("span.note", ` · row ${item.number}`)]),
      h(
        "div.row",
        button("Previous", move(-1, "This is the first row of the list."), shortcut("P")),
        button("Next", move(1, "This is the last row of the list."), shortcut("N")),
      ),
    ),
    outcome,
    same.element,
    roll.element,
    h("div.columns.close", card("Catalogue says", catalogued(item, batch.header)), card("Model suggests", suggested(item)), panel.element),
    h("p.note", "Keys: L listens or stops, A accepts, K keeps, R rejects, C corrects, U undoes, N and P move on and back."),
  );
  signal.addEventListener("abort", panel.saved); // she may leave by the menu, or by going back
  listenForShortcuts(page, signal);
  return page;
}
