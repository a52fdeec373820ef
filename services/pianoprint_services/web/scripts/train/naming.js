// Naming a corpus or a model. The server has the last word on what a name may be.

import { h } from "../dom.js";
import { field } from "../parts/fields.js";

export const nameInput = () =>
  h("input", { type: "text", required: true, maxlength: 64, autocapitalize: "none", spellcheck: "false" });

export const nameField = (label, input) => field(label, input, "Letters and digits, with - _ or . between them.");

export const isTaken = (name, things) => things.some((thing) => thing.name.toLowerCase() === name.toLowerCase());

/** Stores a corpus through `send`, and asks first if that would replace another. Gives null where she declines. */
export async function askingToReplace(name, send) {
  try {
    return await send(false);
  } catch (error) {
    if (error.status !== 409) throw error;
    return confirm(`Replace the corpus "${name}"? The old one is not kept.`) ? send(true) : null;
  }
}

export function nameAfter(file) {
  const bare = file.name.replace(/\.zip$/i, "").normalize("NFD").replace(/\p{M}/gu, "");
  return bare.slice(0, 64).toLowerCase().match(/[a-z0-9]+/g)?.join("-") ?? "";
}
