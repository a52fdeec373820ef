// The parts of a pianist's portrait, for one page or for two side by side.

import { link } from "../address.js";
import { h } from "../dom.js";
import { shapeCard, shapeList } from "../music/shape.js";
import { button } from "../parts/fields.js";
import { bars } from "../parts/layout.js";
import { empty } from "../parts/states.js";
import { capital, count, percent, times, usage } from "../wording.js";
import { showInContext } from "./context.js";

export const SHAPES = {
  typical_patterns: "Typical patterns",
  typical_voicings: "Typical voicings",
  avoided_patterns: "Avoided patterns",
  avoided_voicings: "Avoided voicings",
};
export const DISTINCTION = ["How distinctive each domain is", "How often that domain alone names the pianist in an unheard recording."];
export const NEAREST = ["Nearest pianists", "Similarity runs from −1 to 1."];

export function shapeTiles(profile, shapes) {
  function card(shape) {
    const attributes = { class: "small", "aria-label": `In context: ${shape.words}` };
    const seen = shape.count ? `Heard ${times(shape.count)} in ${count(shape.recordings, "recording")}.` : "Never heard.";
    return shapeCard(shape, `${usage(shape)} ${seen}`, shape.count > 0 && button("In context", () => showInContext(profile, shape), attributes));
  }
  return shapeList(shapes.map(card), "None stands out in the music that the model learned from.");
}

export function domainBars({ domains }) {
  const row = ([name, { accuracy, overall }]) => ({
    label: [capital(name), overall !== null && h("span.note", ` · ${percent(overall)} on average`)],
    share: accuracy ?? 0,
    text: accuracy === null ? "not measured" : percent(accuracy),
    strong: true,
  });
  const tried = Math.max(...Object.values(domains).map(({ recordings }) => recordings));
  if (!tried) return empty("This model has not measured that for this pianist.");
  const gaps = Object.values(domains).filter(({ accuracy }) => accuracy === null).map(({ sentence }) => sentence);
  const notes = [`Tried on up to ${count(tried, "recording")}.`, ...gaps];
  return [bars(Object.entries(domains).map(row)), h("p.note", notes.join(" "))];
}

export function nearestBars({ model, performer }) {
  const row = ({ performer: name, similarity }) => ({
    label: h("a", { href: link("pianist", { model: model.name, name }) }, name),
    share: similarity,
    text: similarity.toFixed(2).replace("-", "−"),
  });
  return performer.nearest.length ? bars(performer.nearest.map(row)) : empty("The model knows nobody else.");
}
