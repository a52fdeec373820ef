// The answer itself: a name, how sure that is in plain words, and the ranking.

import { link } from "../address.js";
import { hasNoPiano, originNote } from "../audio/origin.js";
import { h } from "../dom.js";
import { badge, bars, bullets } from "../parts/layout.js";
import { chance, clock, count } from "../wording.js";

export const LEVELS = {
  high: { name: "High confidence", advice: "The playing points clearly to this pianist." },
  medium: { name: "Medium confidence", advice: "A likely name. Check it against what else you know." },
  low: { name: "Low confidence", advice: "Only a lead. Do not catalogue it on this alone." },
  none: { name: "No confidence", advice: "The evidence does not support any name." },
};

export const headline = ({ performer, input }) => performer ?? (hasNoPiano(input?.audio) ? "No piano was found" : "No name can be given");

/** The fit among everyone comes first. An answer stored by 0.2.0 has only its share of those ranked. */
export function fit({ probability, overall }) {
  if (overall == null) return `${chance(probability)} of those ranked`;
  return chance(overall) === chance(probability) ? chance(overall) : `${chance(overall)} (${chance(probability)} of the shortlist)`;
}

export const rankingBars = (ranking, strong, label = (name) => name) =>
  bars(
    ranking.map((ranked) => ({
      label: label(ranked.performer),
      share: ranked.overall ?? ranked.probability,
      text: fit(ranked),
      strong: ranked.performer === strong,
    })),
  );

export function verdict(file, answer, buttons, more) {
  const { performer, confidence, certainty, reasons, mixed, warnings, ranking, input, model } = answer;
  const profile = (name) => h("a", { href: link("pianist", { model: model.name, name }) }, name);
  const odds = `Allowing for pianists whom the model does not know, the chance that it is right is ${chance(certainty)}.`;
  const narrowed = ranking.some(({ probability, overall }) => overall < probability);
  const remarks = [...(mixed ? ["The player seems to change: see the timeline."] : []), ...reasons, ...warnings];
  return h(
    "section.card.columns.verdict",
    { "aria-label": "Answer" },
    h(
      "div.stack",
      h("p.note", h("strong", file.name), ` · ${clock(input.audio?.seconds ?? input.seconds)} · ${count(input.notes, "note")}`),
      h("div.row", h("h2", headline(answer)), performer && badge(confidence, LEVELS[confidence].name)),
      !hasNoPiano(input.audio) && h("p", LEVELS[confidence].advice, " ", performer && odds),
      remarks.length > 0 && bullets(remarks),
      originNote(input.audio),
      h("div.row", buttons, h("span.note", `Model ${model.name}, version ${model.version}`)),
      more,
    ),
    ranking.length > 0 &&
      h(
        "div.stack.tight",
        h("h3.eyebrow", performer ? "Ranking" : narrowed ? "Shortlisted, but not a match" : "Nearest, but not a match"),
        rankingBars(ranking, performer, profile),
        h("p.note", "Shares among all the pianists whom this model knows. Someone else's playing can get a large share too."),
      ),
  );
}
