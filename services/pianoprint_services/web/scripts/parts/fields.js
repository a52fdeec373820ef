// Labelled controls.

import { h } from "../dom.js";

let made = 0;

export function field(label, control, hint) {
  control.id = `field-${++made}`;
  if (hint) control.setAttribute("aria-describedby", `hint-${made}`);
  return h("div.field", h("label", { for: control.id }, label), control, hint && h("p.note", { id: `hint-${made}` }, hint));
}

/** A choice is a value, or [value, text]. */
export function select(choices, chosen, attributes = {}) {
  const option = ([value, text = value]) => h("option", { value, selected: value === chosen }, text);
  return h("select", attributes, choices.map((choice) => option([choice].flat())));
}

export const button = (text, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, text);
