// Naming a corpus or a model. The server has the last word on what a name may be.

import { h } from "../dom.js";
import { field } from "../parts/fields.js";

export const nameInput = () =>
  h("input", { type: "text", required: true, maxlength: 64, autocapitalize: "none", spellcheck: "false" });

export const nameField = (label, input) => field(label, input, "Letters and digits, with - _ or . between them.");

export const isTaken = (name, things) => things.some((thing) => thing.name.toLowerCase() === name.toLowerCase());

export function nameAfter(file) {
  const bare = file.name.replace(/\.zip$/i, "").normalize("NFD").replace(/\p{M}/gu, "");
  return bare.slice(0, 64).toLowerCase().match(/[a-z0-9]+/g)?.join("-") ?? "";
}
