// A recipe's options as fields, made from their JSON Schema.

import { h } from "../dom.js";
import { field, select } from "../parts/fields.js";
import { capital } from "../wording.js";

function control(name, schema, models) {
  const choices = name === "base" ? models.map((model) => model.name) : schema.enum;
  if (choices) return select(choices, schema.default);
  if (schema.type === "boolean") return h("input", { type: "checkbox", checked: schema.default });
  // The server also takes a list as text with ; between its items.
  if (schema.type === "array") return h("input", { type: "text", value: schema.default?.join("; ") });
  if (schema.type !== "integer" && schema.type !== "number") return h("input", { type: "text", value: schema.default });
  const step = schema.type === "integer" ? 1 : "any";
  return h("input", { type: "number", value: schema.default, min: schema.minimum, max: schema.maximum, step });
}

function valueOf(input) {
  if (input.type === "checkbox") return input.checked;
  if (input.value.trim() === "") return undefined;
  return input.type === "number" ? input.valueAsNumber : input.value;
}

/** Gives the `fields`, and `read` for their values. An emptied field leaves its option at the default. */
export function optionFields({ properties }, models) {
  const options = Object.entries(properties).map(([name, schema]) => ({ name, schema, input: control(name, schema, models) }));
  return {
    fields: options.map(({ name, schema, input }) => field(capital(name.replaceAll("_", " ")), input, schema.description)),
    read: () => Object.fromEntries(options.map(({ name, input }) => [name, valueOf(input)])),
  };
}
