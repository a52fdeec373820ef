// A pattern or a voicing in ABC notation, with the server's spelling of its notes.

const SIGNS = { "♯": "^", "♭": "_" };
const MIDDLE_C = 60;

function spell(name) {
  const [, letter, sign, octave] = name.match(/^([A-G])([♯♭]?)(-?\d+)$/);
  const marks = octave > 4 ? "'".repeat(octave - 4) : ",".repeat(4 - octave);
  return { place: letter + marks, accidental: SIGNS[sign] ?? "" };
}

/** An accidental holds for the rest of the bar, so a later plain note needs its natural. */
function bar(names) {
  const standing = new Map();
  return names.map(spell).map(({ place, accidental }) => {
    const needed = accidental !== (standing.get(place) ?? "");
    standing.set(place, accidental);
    return (needed ? accidental || "=" : "") + place;
  });
}

export function toAbc({ kind, names, pitches }) {
  if (kind === "pattern") {
    const low = pitches.reduce((sum, pitch) => sum + pitch) < MIDDLE_C * pitches.length;
    return `X:1\nL:1/4\nK:C clef=${low ? "bass" : "treble"}\n${bar(names).join(" ")}|]`;
  }
  const hand = (right) => {
    const notes = bar(names.filter((_, index) => pitches[index] >= MIDDLE_C === right));
    return notes.length ? `x[${notes.join("")}]|]` : "xx|]";
  };
  return `X:1\nL:1/1\n%%score {1|2}\nV:1 clef=treble\nV:2 clef=bass\nK:C\n[V:1]${hand(true)}\n[V:2]${hand(false)}`;
}
