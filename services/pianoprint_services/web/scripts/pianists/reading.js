// What the server says of a model's pianists.

import { get, path } from "../api.js";
import { count, number } from "../wording.js";

export async function readMap(model, signal) {
  const map = await get(path`v1/models/${model}/performers`, { signal });
  map.performers.sort((a, b) => a.name.localeCompare(b.name));
  return map;
}

export const readProfile = (model, performer, signal) =>
  get(path`v1/models/${model}/performers/profile`, { query: { performer }, signal });

export const readExamples = (model, performer, key, signal) =>
  get(path`v1/models/${model}/performers/examples`, { query: { performer, key }, signal });

export function holdings({ recordings, albums, minutes }) {
  const length = minutes < 120 ? count(Math.round(minutes), "minute") : `${number(minutes / 60, 1)} hours`;
  return `Known from ${count(recordings, "recording")}${albums ? ` on ${count(albums, "album")}` : ""}, ${length} in all.`;
}
