// Narrowing a model to the pianists who may be playing.

import { h } from "../dom.js";
import { button, field } from "../parts/fields.js";
import { matches } from "../wording.js";

export function shortlistPicker(card, chosen, choose) {
  const names = card.performers.map(({ name }) => name).sort((a, b) => a.localeCompare(b));
  const boxes = names.map((name) => h("input", { type: "checkbox", value: name, checked: chosen.includes(name) }));
  const labels = boxes.map((box) => h("label", box, box.value));
  const [summary, search] = [h("summary"), h("input", { type: "search" })];
  const none = h("p.note", { hidden: true }, "This model knows nobody of that name.");

  function describe() {
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    summary.textContent = `Shortlist: ${ticked.length > 3 ? `${ticked.length} pianists` : ticked.join(", ") || "everyone"}`;
    return ticked;
  }

  function clear() {
    for (const box of boxes) box.checked = false;
    choose(describe());
  }

  search.addEventListener("input", () => {
    labels.forEach((label, place) => (label.hidden = !matches(names[place], search.value)));
    none.hidden = labels.some((label) => !label.hidden);
  });
  describe();
  return h(
    "details",
    summary,
    h(
      "div.stack.tight",
      h("div.row.ends", field("Find a pianist", search), button("Clear", clear, { "aria-label": "Clear the shortlist" })),
      h("div.ticks", { role: "group", "aria-label": "Shortlist", onchange: () => choose(describe()) }, labels, none),
    ),
  );
}
