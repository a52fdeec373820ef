// A melodic pattern or a voicing: on a staff, in words, and to be heard.

import { h } from "../dom.js";
import { button } from "../parts/fields.js";
import { empty } from "../parts/states.js";
import { capital } from "../wording.js";
import { play } from "./player.js";
import { staff } from "./staff.js";

const STEP = 0.28; // seconds between the notes of a pattern
const VELOCITY = 84;

function notesOf({ kind, pitches }) {
  if (kind === "voicing") return pitches.map((pitch) => [0, 1.8, pitch, VELOCITY]);
  const held = (place) => (place === pitches.length - 1 ? 3 : 1);
  return pitches.map((pitch, place) => [place * STEP, (place + held(place)) * STEP, pitch, VELOCITY]);
}

export const shapeList = (cards, none) => (cards.length ? h("ul.plain.tiles.shapes", cards) : empty(none));

export function shapeCard(shape, sentence, ...buttons) {
  const attributes = { class: "small play", "aria-label": `Hear ${shape.words}` };
  return h(
    "li.card.shape",
    staff(shape),
    h("p.note.names", shape.names.join(" ")),
    h("h3", capital(shape.words)),
    h("p.note", sentence),
    h("div.row", button("Hear", () => play(notesOf(shape), { label: shape.words }), attributes), buttons),
  );
}
