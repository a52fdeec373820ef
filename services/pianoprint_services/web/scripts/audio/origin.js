// What a page says of notes that came from audio.

import { h } from "../dom.js";
import { capital, clock, number } from "../wording.js";

const SOUNDS = { speech: "talk", applause: "applause", silence: "silence", other: "other music" };

/** What is not piano, cut to the span that is spoken of. */
const passedOver = ({ stretches }, within) =>
  stretches
    .map(({ start, end, kind }) => ({ kind, start: Math.max(start, within?.start ?? 0), end: Math.min(end, within?.end ?? Infinity) }))
    .filter(({ start, end, kind }) => kind !== "piano" && end > start);

export const hasNoPiano = (audio) => Boolean(audio) && !audio.stretches.some(({ kind }) => kind === "piano");

function tuning(cents) {
  if (cents === null) return "";
  const pitch = `A = ${number(440 * 2 ** (cents / 1200), 1)} Hz`;
  if (Math.abs(cents) < 5) return `The piano is in tune (${pitch}).`;
  return `The piano is ${number(Math.abs(cents))} cents ${cents > 0 ? "sharp" : "flat"} (${pitch}), which was corrected.`;
}

/** Without piano, the answer's own reason says it all. */
export function originNote(audio, within) {
  if (!audio || hasNoPiano(audio)) return null;
  const seconds = (wanted) => passedOver(audio, within).reduce((sum, { start, end, kind }) => sum + (kind === wanted ? end - start : 0), 0);
  const others = Object.entries(SOUNDS).filter(([kind]) => seconds(kind) >= 1).map(([kind, name]) => `${name} ${clock(Math.round(seconds(kind)))}`);
  return h("p.note", "Transcribed from audio. ", tuning(audio.tuning_cents), others.length > 0 && ` Left out: ${others.join(", ")}.`);
}

/** The lane of the roll that marks what is not piano. */
export function soundLane(audio, within) {
  const mark = ({ start, end, kind }) => ({ start, end, kind: `sound ${kind}`, text: capital(SOUNDS[kind]), label: capital(SOUNDS[kind]), shade: true });
  return { name: "Not piano", marks: passedOver(audio, within).map(mark) };
}
