// A take as a piano roll over its bass line. Each note has the colour of the bass note that it belongs to.

import { originNote } from "../audio/origin.js";
import { fill, h } from "../dom.js";
import { Roll } from "../music/roll.js";
import { bullets } from "../parts/layout.js";
import { count } from "../wording.js";
import { griffCard, noteName } from "./griff.js";

const TONES = 5; // the classes .tone-0 and so on
const IN_VIEW = 16; // bass notes at first

/** When each bass note begins. One that was not played is placed by its beat, between its neighbours. */
function starts(bass, notes, end) {
  const played = bass.filter(({ onset }) => onset !== null);
  const last = bass.at(-1);
  const anchors = [{ beat: bass[0].beat, onset: notes[0][0] }, ...played, { beat: last.beat + last.length, onset: end }];
  let passed = 0;
  return bass.map(({ beat, onset }) => {
    if (onset !== null) return anchors[++passed].onset;
    const [from, to] = anchors.slice(passed, passed + 2);
    return from.onset + ((to.onset - from.onset) * (beat - from.beat)) / (to.beat - from.beat || 1);
  });
}

export function takeView({ bass, notes, transposition, warnings, input }, title, { sound }) {
  const card = h("section.card.stack.tight", { "aria-label": "Chosen bass note", "aria-live": "polite" });
  const page = getComputedStyle(document.documentElement);
  const colours = Array.from({ length: TONES }, (_, tone) => page.getPropertyValue(`--tone-${tone}`));
  let chosen = null;
  const tint = ([, , , , owner]) => [colours[owner % TONES] ?? "grey", chosen === null || owner === chosen ? 1 : 0.4];
  const roll = new Roll(notes, { title, tint, audio: input?.audio, sound, legend: h("span.note", "Under the notes: the bass line, then its griffs.") });

  const end = notes.reduce((latest, [, offset]) => Math.max(latest, offset), 0);
  const times = [...starts(bass, notes, end), end];
  const lane = (name, text) => ({
    name,
    marks: bass.map((note, place) => ({
      start: times[place],
      end: times[place + 1],
      // Its own notes may begin a little ahead of the bass, and so may those of the next.
      heard: { start: times[place] - 0.08, end: Math.max(times[place + 1] - 0.08, times[place] + 0.01) },
      kind: note.onset === null ? "missing" : `tone-${place % TONES}`,
      text: text(note),
      label: `${text(note) || "No griff"} in bar ${note.bar}${note.onset === null ? ", not played" : ""}`,
      choose() {
        chosen = place;
        fill(card, griffCard(note));
      },
    })),
  });
  roll.mark([lane("Bass line", ({ pitch }) => noteName(pitch)), lane("Griffs", ({ griff }) => griff)]);
  roll.fit(((end - times[0]) * IN_VIEW) / bass.length);
  fill(card, h("p.note", "Choose a bass note to hear it, and to see its griff in notes and intervals."));

  const missing = bass.filter(({ onset }) => onset === null).length;
  const summary = [
    `${count(notes.length, "note")} over ${count(bass.length, "bass note")}.`,
    missing ? `${count(missing, "bass note")} not played, shown dashed.` : "Every bass note was played.",
    transposition ? `Played ${count(Math.abs(transposition), "semitone")} ${transposition > 0 ? "above" : "below"} the score.` : "",
  ];
  return h(
    "section.stack",
    { "aria-label": "Take" },
    h("p", h("strong", title), " · ", summary.join(" ")),
    originNote(input?.audio),
    warnings.length > 0 && h("div.message", bullets(warnings)),
    roll.element,
    card,
  );
}
