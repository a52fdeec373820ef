// An explanation in words: passages, the four domains, patterns, and first against second.

import { link } from "../address.js";
import { h } from "../dom.js";
import { shapeCard, shapeList } from "../music/shape.js";
import { button } from "../parts/fields.js";
import { bullets, section } from "../parts/layout.js";
import { capital, clock, span, times, usage } from "../wording.js";
import { around } from "./marks.js";
import { rankingBars } from "./verdict.js";

const SOURCES = { model: "By a branch of this model.", companion: "By a smaller classifier trained beside this model." };

function passageButtons(title, passages, kind, roll) {
  const one = (passage) => {
    const label = `${title}, ${span(passage)}`;
    const hear = () => roll.hear({ ...passage, label }, { closer: true });
    return button(span(passage), hear, { class: `small play ${kind}`, "aria-label": `Hear: ${label}` });
  };
  return h("div.stack.tight", h("h3.eyebrow", title), h("div.row", passages.length ? passages.map(one) : h("p.note", "No passage stands out.")));
}

function placeButtons({ words, occurrences }, roll, most) {
  return occurrences.slice(0, most).map((found) => {
    const hear = () => roll.hear({ ...around(found), found, label: words }, { closer: true });
    return button(clock(found.start), hear, { class: "small play pattern", "aria-label": `Hear ${words} at ${clock(found.start)}` });
  });
}

function domainCards({ domains, performer }) {
  const card = ([name, { sentence, ranking, source, heard }]) =>
    h(
      "li.card.stack.domain",
      h("h3", capital(name)),
      h("p", sentence),
      ranking.length > 0 && rankingBars(ranking.slice(0, 3), performer),
      heard && h("p.note", SOURCES[source]),
    );
  return h("ul.plain.tiles", Object.entries(domains).map(card));
}

function shapeTiles(shapes, roll) {
  const card = (shape) => shapeCard(shape, `${usage(shape)} Heard ${times(shape.times)} here.`, placeButtons(shape, roll, 2));
  return shapeList(shapes.map(card), "None was found in this recording.");
}

function contrastSection({ contrast, attribution }, roll) {
  const { first, second, sentence } = contrast;
  const side = (name, kind, passages, shapes) =>
    h(
      "div.card.stack",
      h("h3", name),
      passageButtons(`Passages more like ${name}`, passages, kind, roll),
      shapes.map((shape) => h("div.found", placeButtons(shape, roll, 1), h("p.note", shape.sentence))),
    );
  return section(
    `${first} or ${second}?`,
    sentence,
    h(
      "div.columns.close",
      side(first, "for", contrast.passages_for_first, contrast.shapes_for_first),
      side(second, "against", contrast.passages_for_second, contrast.shapes_for_second),
    ),
    h("p", h("a", { href: link("compare", { model: attribution.model.name, first, second }) }, "See the two side by side")),
  );
}

export function reasons(explanation, roll) {
  const { performer, summary, passages_for, passages_against, patterns, voicings, contrast, caveats } = explanation;
  return h(
    "div.sections",
    h(
      "div.stack",
      h("p.lede.wide", summary),
      h(
        "div.columns",
        passageButtons(`Weighs most for ${performer}`, passages_for, "for", roll),
        passageButtons(`Weighs most against ${performer}`, passages_against, "against", roll),
      ),
    ),
    section("Four ways of listening", "What each domain says when it is heard alone.", domainCards(explanation)),
    section("Typical patterns", `Turns of melody in this recording that ${performer} plays more than others do.`, shapeTiles(patterns, roll)),
    section("Typical voicings", null, shapeTiles(voicings, roll)),
    contrastSection(explanation, roll),
    caveats.length > 0 && section("How to read this", null, h("div.note", bullets(caveats))),
  );
}
