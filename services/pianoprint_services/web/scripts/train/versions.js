// A model's versions, and the buttons that promote one or roll back.

import { get, path, post } from "../api.js";
import { announce, fill, h } from "../dom.js";
import { button } from "../parts/fields.js";
import { badge, section, table } from "../parts/layout.js";
import { CHART_MODEL, DEFAULT_MODEL } from "../parts/models.js";
import { action } from "../parts/states.js";
import { moment, number } from "../wording.js";

/** `changed` is called with a sentence that says what was done. */
export async function versionSection({ name, family }, { signal, changed }) {
  const address = path`v1/models/${name}`;
  const { versions } = await get(`${address}/versions`, { signal });
  const outcome = h("div");
  const ofPianists = family === "performers";
  const usual = { performers: DEFAULT_MODEL, charts: CHART_MODEL }[family] ?? name;

  const change = (question, route, query) =>
    action(outcome, async () => {
      if (!confirm(question)) return;
      const now = await post(`${address}/${route}`, { query });
      const confirmation = `"${now.name}" now answers with version ${now.version}.`;
      announce(confirmation);
      fill(outcome);
      await changed(confirmation);
    });

  function state({ version, current, damaged }) {
    if (damaged) return badge("failed", "damaged");
    if (current) return badge("succeeded", "current");
    const promote = change(`Make "${name}" answer with version ${version}?`, "promotions", { version });
    return button("Make current", promote, { class: "small" });
  }

  const row = (one) => [h("code", one.version), one.shipped ? "Shipped" : moment(one.added), ...(ofPianists ? [number(one.performers)] : []), state(one)];
  const asDefault = `Make "${name}" the default for everyone who uses this server? You can roll "${usual}" back.`;
  const { version } = versions.find((one) => one.current) ?? {};
  return section(
    "Versions",
    null,
    table(["Version", "Added", ...(ofPianists ? ["Pianists"] : []), "State"], versions.map(row)),
    h(
      "div.row",
      name !== usual && button("Promote to default", change(asDefault, "promotions", { version, to: usual })),
      versions.length > 1 && button("Roll back", change(`Return "${name}" to the version before?`, "rollbacks")),
      h("a.button", { href: `${address}/export` }, "Export"),
    ),
    outcome,
  );
}
