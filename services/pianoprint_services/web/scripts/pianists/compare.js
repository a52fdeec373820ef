// Two pianists side by side. Where the address names only one, the other is the nearest.

import { go, link } from "../address.js";
import { h } from "../dom.js";
import { field, select } from "../parts/fields.js";
import { pageHead, section } from "../parts/layout.js";
import { DEFAULT_MODEL } from "../parts/models.js";
import { DISTINCTION, domainBars, NEAREST, nearestBars, SHAPES, shapeTiles } from "./portrait.js";
import { holdings, readMap, readProfile } from "./reading.js";

const SHAPES_EACH = 4;

export default async function compare({ model = DEFAULT_MODEL, first, second }, signal) {
  const names = (await readMap(model, signal)).performers.map(({ name }) => name);
  const left = await readProfile(model, first ?? names[0], signal);
  const right = await readProfile(model, second ?? left.performer.nearest[0]?.performer ?? names[0], signal);
  const pair = { first: left.performer.name, second: right.performer.name };

  function picker(side, label, profile) {
    const onchange = (event) => go("compare", { model, ...pair, [side]: event.target.value });
    return field(label, select(names, pair[side], { onchange, "data-keep": side }), holdings(profile.performer));
  }

  const both = (draw) =>
    h("div.pair", [left, right].map((profile) => h("div.stack.tight", h("h3.eyebrow", profile.performer.name), draw(profile))));
  return h(
    "div.sections",
    pageHead(`${pair.first} and ${pair.second}`, null, h("a", { href: link("pianists", { model }) }, `← Pianists of model ${model}`)),
    h("div.pair", picker("first", "First pianist", left), picker("second", "Second pianist", right)),
    section(...DISTINCTION, both(domainBars)),
    Object.entries(SHAPES).map(([key, title]) =>
      section(title, null, both((profile) => shapeTiles(profile, profile[key].slice(0, SHAPES_EACH)))),
    ),
    section(...NEAREST, both(nearestBars)),
  );
}
