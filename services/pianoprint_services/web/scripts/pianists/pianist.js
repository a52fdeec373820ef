// One pianist's page.

import { link } from "../address.js";
import { h } from "../dom.js";
import { pageHead, section } from "../parts/layout.js";
import { DEFAULT_MODEL } from "../parts/models.js";
import { pianistMap } from "./map.js";
import { DISTINCTION, domainBars, NEAREST, nearestBars, SHAPES, shapeTiles } from "./portrait.js";
import { holdings, readMap, readProfile } from "./reading.js";

export default async function pianist({ model = DEFAULT_MODEL, name }, signal) {
  const [profile, everyone] = await Promise.all([readProfile(model, name, signal), readMap(model, signal)]);
  const { performer } = profile;
  const map = pianistMap(everyone);
  map.light([performer.name, ...performer.nearest.map((neighbour) => neighbour.performer)]);
  return h(
    "div.sections",
    h(
      "div.row.apart.ends",
      pageHead(performer.name, holdings(performer), h("a", { href: link("pianists", { model }) }, `← Pianists of model ${model}`)),
      h("a.button", { href: link("compare", { model, first: performer.name }) }, "Compare with another"),
    ),
    h("div.card.columns", section(...DISTINCTION, domainBars(profile)), section(...NEAREST, nearestBars(profile))),
    Object.entries(SHAPES).map(([key, title]) => section(title, null, shapeTiles(profile, profile[key]))),
    section("On the map", null, map.element),
  );
}
