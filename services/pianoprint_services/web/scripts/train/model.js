// A model's card.

import { link } from "../address.js";
import { h } from "../dom.js";
import { bullets, facts, pageHead, section, table } from "../parts/layout.js";
import { DEFAULT_MODEL, readCard } from "../parts/models.js";
import { empty, Slot } from "../parts/states.js";
import { capital, count, figure, moment, number } from "../wording.js";
import { versionSection } from "./versions.js";

function figureTable(figures) {
  // Only a proportion has an interval.
  const share = (value) => `${number(100 * value, 1)}%`;
  const row = ({ name, value, interval, count: size }) =>
    [capital(name), interval ? share(value) : figure(value), interval?.map(share).join(" to "), number(size)];
  if (!figures.length) return empty("Nothing was measured for this model.");
  return table(["Measure", "Value", "95% interval", "Cases"], figures.map(row));
}

function origins({ kind, licence, provenance }) {
  const options = Object.entries(provenance.options).map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
  return facts({
    Kind: kind,
    Recipe: provenance.recipe,
    Options: options.join(", "),
    "Built on": provenance.base,
    Trained: `${moment(provenance.trained)}, with pianoprint ${provenance.software}`,
    "Corpus hash": h("code", provenance.corpus_sha256),
    Licence: licence,
  });
}

export default async function model({ name = DEFAULT_MODEL }, signal) {
  const slot = new Slot(signal);

  async function changed(text) {
    const confirmation = h("p.message", { tabindex: -1 }, text);
    if (await slot.load(null, (inner) => draw(inner, confirmation))) confirmation.focus();
  }

  async function draw(inner, confirmation) {
    const card = await readCard(name, inner);
    const pages = {
      performers: { attribute: "Attribute with it", pianists: `See its ${count(card.performers.length, "pianist")}` },
      charts: { standards: "See its maps" },
      continuo: { continuo: "Name a take's player with it" },
    };
    const use = ([page, text]) => h("a.button", { href: link(page, { model: card.name }) }, text);
    const uses = h("div.row", Object.entries(pages[card.family] ?? {}).map(use));
    return h(
      "div.sections",
      h("div.stack", pageHead(`Model: ${card.name}`, card.description, h("a", { href: link("train") }, "← Train")), uses, confirmation),
      section("How well it does", null, figureTable(card.figures)),
      h(
        "div.columns",
        card.limits.length > 0 && section("Limits", null, bullets(card.limits)),
        section("Where it comes from", null, origins(card), bullets(card.credits)),
      ),
      await versionSection(card, { signal: inner, changed }),
    );
  }

  await slot.load(null, draw);
  return slot.element;
}
