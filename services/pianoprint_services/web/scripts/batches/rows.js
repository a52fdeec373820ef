// A batch's rows, one page at a time, under the counts that filter them.

import { link } from "../address.js";
import { get, path } from "../api.js";
import { announce, fill, h } from "../dom.js";
import { button, field, select } from "../parts/fields.js";
import { badge, table } from "../parts/layout.js";
import { onChange } from "../parts/polling.js";
import { empty, Slot } from "../parts/states.js";
import { number } from "../wording.js";
import { decisionBrief, FILTERS, findingBadge, rowTitle, statusBadge, suggestion } from "./findings.js";

export const PAGE = 50; // rows
const ORDERS = [["attention", "Most doubtful first"], ["catalogue", "As in the catalogue"]];
const HEADINGS = ["Row", "Recording", "Catalogue says", "Model suggests", "Decision"];

/** A view is the batch's `id`, and may have an `order` and the kind of row that it has `only`. */
export const readRows = ({ id, only, order = "attention" }, offset, limit, signal) =>
  get(path`v1/batches/${id}/rows`, { query: { only, order, offset, limit }, signal });

function cells(item, href) {
  const { listed, attribution, audit, decision, error, same_as, note } = item;
  return [
    String(item.number),
    [
      h("a", { href }, rowTitle(item)),
      h("p.note", listed?.identifier, " ", same_as.length > 0 && badge("same", FILTERS.same)),
    ],
    listed ? [listed.performer, " ", audit && findingBadge(audit)] : h("span.note", "Not in the catalogue"),
    attribution ? suggestion(attribution) : [statusBadge(item), error && h("p.note", error)],
    decision ? decisionBrief(decision) : note && h("p.note", note),
  ];
}

export function rowList(query, signal) {
  const view = { id: query.id, only: query.only, order: query.order };
  let page = Math.max(parseInt(query.page) || 1, 1);
  const [slot, rows, range] = [new Slot(signal), h("div.rows"), h("span.note")];
  const filters = Object.entries(FILTERS).map(([key, label]) => {
    const [only, tally] = [key === "rows" ? undefined : key, h("strong")];
    return { key, only, tally, element: button([label, " ", tally], () => change({ only }), { class: "small" }) };
  });
  const earlier = button("Previous page", () => change({}, page - 1), { class: "small" });
  const later = button("Next page", () => change({}, page + 1), { class: "small" });
  const jump = h("input", { type: "number", min: 1, onchange: () => change({}, Math.max(parseInt(jump.value) || 1, 1)) });
  const pager = h("div.row.ends", earlier, later, field("Page", jump));

  const draw = onChange(({ found, total, offset, view }) => {
    const row = (item, place) => cells(item, link("row", { ...view, number: item.number, at: offset + place }));
    fill(rows, total ? table(HEADINGS, found.map(row)) : empty("There is no such row in this batch."));
    range.textContent = total ? `${number(offset + 1)}–${number(offset + found.length)} of ${number(total)}` : "";
    const pages = Math.ceil(total / PAGE);
    [earlier.disabled, later.disabled, pager.hidden] = [page === 1, page >= pages, pages < 2];
    [jump.value, jump.max] = [page, pages];
  });

  async function read(inner) {
    const offset = (page - 1) * PAGE;
    const { rows: found, total } = await readRows(view, offset, PAGE, inner);
    if (!found.length && page > 1) {
      // The list has shrunk since this page was linked.
      page = Math.max(Math.min(Math.ceil(total / PAGE), page - 1), 1);
      return read(inner);
    }
    draw({ found, total, offset, view });
  }

  /** The slot shows only a failure. The table stands beside it, so that reading it again keeps the focus. */
  function load() {
    for (const { only, element } of filters) element.ariaPressed = only === view.only;
    return slot.load(null, read);
  }

  async function change(changes, to = 1) {
    Object.assign(view, changes);
    page = to;
    history.replaceState(null, "", link("batch", { ...view, page: page > 1 ? page : null }));
    if (!(await load())) return;
    if (element.getBoundingClientRect().top < 0) element.scrollIntoView();
    announce(range.textContent || "No rows.");
  }

  function update(counts) {
    const all = { undecided: counts.rows - counts.decided, ...counts };
    for (const { key, tally } of filters) tally.textContent = number(all[key]);
    return load();
  }

  const order = select(ORDERS, view.order, { onchange: () => change({ order: order.value }) });
  const element = h(
    "section.stack",
    { "aria-label": "Rows" },
    h("div.row.filters", { role: "group", "aria-label": "Show only" }, filters.map((filter) => filter.element)),
    h("div.row.apart.ends", field("Order", order), range),
    slot.element,
    rows,
    pager,
  );
  return { element, update };
}
