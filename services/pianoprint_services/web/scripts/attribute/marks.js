// What is marked on a recording's piano roll.

import { h } from "../dom.js";
import { fit } from "./verdict.js";

const CONTEXT = 1.5; // seconds heard on each side of a pattern

export const timelineKey = () => h("span.key.segment", "Who plays, and how likely");

export const legend = () =>
  h(
    "p.row.note",
    timelineKey(),
    h("span.key.for", "For"),
    h("span.key.against", "Against"),
    h("span.key.pattern", "Typical patterns and voicings"),
  );

export const around = ({ start, end }) => ({ start: Math.max(start - CONTEXT, 0), end: end + CONTEXT });

/** Neighbouring segments of one performer, joined. A name that owes its place to a shortlist comes with its mean fit. */
function stretches(segments) {
  const runs = [];
  for (const segment of segments) {
    if (runs.at(-1)?.[0].performer === segment.performer) runs.at(-1).push(segment);
    else runs.push([segment]);
  }
  return runs.map((run) => {
    const mean = (field) => run.reduce((sum, segment) => sum + segment[field], 0) / run.length;
    const narrowed = run.some(({ probability, overall }) => overall != null && overall < probability);
    const share = narrowed ? ` ${fit({ probability: mean("probability"), overall: mean("overall") })}` : "";
    return { start: run[0].start, end: run.at(-1).end, text: run[0].performer + share };
  });
}

export function lanes({ segments, ranking }, explanation) {
  const timeline = segments.map((segment) => ({
    start: segment.start,
    end: segment.end,
    kind: segment.performer === ranking[0].performer ? "segment" : "segment other",
    label: `${segment.performer} ${fit(segment)}`,
    level: segment.overall ?? segment.probability,
  }));
  const players = { name: "Timeline", marks: timeline, captions: stretches(segments) };
  if (!explanation) return [players];
  const { performer, passages_for, passages_against, patterns, voicings } = explanation;
  const weighed = (passages, kind, text, word) =>
    passages.map(({ start, end }) => ({ start, end, kind, text, label: `${word} ${performer}`, shade: true }));
  const found = [...patterns, ...voicings].flatMap(({ words, occurrences }) =>
    occurrences.map((place) => ({ ...place, kind: "pattern", label: words, heard: around(place), found: place })),
  );
  return [
    players,
    { name: "Passages", marks: [...weighed(passages_for, "for", "+", "For"), ...weighed(passages_against, "against", "−", "Against")] },
    { name: "Patterns and voicings", marks: found },
  ];
}
