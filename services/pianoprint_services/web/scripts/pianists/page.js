// Pianists: everyone whom a model knows, in a list and on a map.

import { go, link } from "../address.js";
import { announce, h } from "../dom.js";
import { field } from "../parts/fields.js";
import { pageHead } from "../parts/layout.js";
import { DEFAULT_MODEL, listModels, modelPicker } from "../parts/models.js";
import { empty, Slot } from "../parts/states.js";
import { count, matches } from "../wording.js";
import { pianistMap } from "./map.js";
import { readMap } from "./reading.js";

function directory(found, search) {
  const { model, performers } = found;
  const map = pianistMap(found);
  const item = ({ name, recordings }) =>
    h("li", h("a", { href: link("pianist", { model: model.name, name }) }, h("span", name), h("span.note", count(recordings, "recording"))));
  const items = performers.map(item);
  const nobody = empty("This model knows nobody of that name. You can ", h("a", { href: link("train") }, "train one"), " that does.");
  nobody.hidden = true;
  search.oninput = () => {
    const names = performers.map(({ name }) => name).filter((name) => matches(name, search.value));
    items.forEach((each, place) => (each.hidden = !names.includes(performers[place].name)));
    nobody.hidden = names.length > 0;
    map.light(names.length < performers.length ? names : []);
    announce(count(names.length, "pianist"));
  };
  return h("div.directory", h("div", h("ul.plain.people", { "aria-label": "Pianists" }, items), nobody), map.element);
}

export default async function pianists({ model = DEFAULT_MODEL }, signal) {
  const search = h("input", { type: "search" });
  // In a slot of its own, so that a model without profiles leaves the picker in reach.
  const slot = new Slot(signal);
  const [models] = await Promise.all([
    listModels(signal),
    slot.load(null, async (inner) => directory(await readMap(model, inner), search)),
  ]);
  return h(
    "div.sections",
    pageHead("Pianists", "What each of them favours and avoids, and who plays most like whom."),
    h(
      "div.stack",
      h(
        "div.row.ends",
        field("Find a pianist", search),
        modelPicker(models, model, (name) => go("pianists", { model: name })),
        h("a.button", { href: link("compare", { model }) }, "Compare two"),
      ),
      slot.element,
    ),
  );
}
