// Numbers and times as people read them.

export const number = (value, digits = 0) => value.toLocaleString("en", { maximumFractionDigits: digits });
export const figure = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const times = (value) => ({ 1: "once", 2: "twice" })[number(value, 1)] ?? `${number(value, 1)} times`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const moment = (iso) => new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
const sixtieths = (value) => String(Math.floor(value % 60)).padStart(2, "0");
export const clock = (seconds) =>
  `${seconds < 3600 ? Math.floor(seconds / 60) : `${Math.floor(seconds / 3600)}:${sixtieths(seconds / 60)}`}:${sixtieths(seconds)}`;
export const span = ({ start, end }) => `${clock(start)}–${clock(end)}`;
export const percent = (share) => `${Math.round(100 * share)}%`;

/** A probability is never rounded to a certainty. */
export const chance = (share) => (share >= 0.995 ? ">99%" : share < 0.005 ? "<1%" : percent(share));

const folded = (text) => text.normalize("NFD").replace(/[^\p{L}\p{N}\s]|\p{M}/gu, "").toLowerCase();

/** Whether a name holds each typed word, in any order and letter case, with or without accents. */
export const matches = (name, typed) =>
  folded(typed.replaceAll(",", " ")).split(/\s+/).every((word) => folded(name).includes(word));

/** How much a pianist uses a pattern or voicing, against everyone else. */
export const usage = ({ ratio }) =>
  ratio >= 1 ? `Played ${times(ratio)} as often as by others.` : `Others play it ${times(1 / ratio)} as often.`;
