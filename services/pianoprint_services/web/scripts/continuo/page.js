// Continuo: a take over its bass line, its griffs, and who played it.

import { link } from "../address.js";
import { post } from "../api.js";
import { headline, LEVELS, rankingBars } from "../attribute/verdict.js";
import { AUDIO_TYPES, MIDI_TYPES } from "../audio/files.js";
import { abandon, allowRetry, notesOf } from "../audio/transcription.js";
import { fill, h } from "../dom.js";
import { stop } from "../music/player.js";
import { field, select } from "../parts/fields.js";
import { badge, bullets, pageHead } from "../parts/layout.js";
import { listModels } from "../parts/models.js";
import { empty, Slot } from "../parts/states.js";
import { takeView } from "./take.js";

function playerCard(answer, said) {
  const { performer, confidence, reasons, warnings, ranking, piece, model } = answer;
  const remarks = [...reasons, ...warnings.filter((warning) => !said.includes(warning))];
  return h(
    "section.card.columns",
    { "aria-label": "Player" },
    h(
      "div.stack",
      h("div.row", h("h2", headline(answer)), performer && badge(confidence, LEVELS[confidence].name)),
      h("p", "Among the players that the model knows. ", piece && `Compared with their takes of ${piece}.`),
      remarks.length > 0 && bullets(remarks),
      h("p.note", h("a", { href: link("model", { name: model.name }) }, `Model ${model.name}`), `, version ${model.version}`),
    ),
    rankingBars(ranking.slice(0, 8), performer),
  );
}

export default async function continuo(query, signal) {
  const models = await listModels(signal, "continuo");
  const score = h("input", { type: "file", accept: ".musicxml,.xml,.mxl,.mid,.midi", onchange: showTake });
  const take = h("input", { type: "file", accept: `${AUDIO_TYPES},${MIDI_TYPES},.match`, onchange: showTake });
  const model = select([["", "None"], ...models.map(({ name }) => name)], query.model, { onchange: showPlayer });
  const [view, player] = [new Slot(signal), new Slot(signal)];
  let [aligned, file, played] = [null, null, null];

  function send(route, query, signal) {
    const body = new FormData();
    body.append("score", score.files[0]);
    body.append("performance", played.midi, file.name);
    return post(`v1/continuo/${route}`, { body, query, signal });
  }

  async function showTake() {
    stop();
    if (file !== take.files[0]) abandon(file);
    [aligned, file] = [null, take.files[0]];
    showPlayer();
    const current = await view.load("Aligning…", async (inner) => {
      if (!score.files.length || !take.files.length) return empty("Choose a score and a take of it.");
      allowRetry(file);
      played = await notesOf(file, ({ element }) => fill(view.element, element), inner);
      aligned = await send("alignments", {}, inner);
      return takeView(aligned, file.name, played);
    });
    if (current) showPlayer();
  }

  function showPlayer() {
    const said = aligned?.warnings;
    player.load("Comparing with the model's players…", async (inner) =>
      said && model.value ? playerCard(await send("attributions", { model: model.value }, inner), said) : null,
    );
  }

  showTake();
  signal.addEventListener("abort", () => abandon(file));
  const none = !models.length && [h("a", { href: link("train") }, "Train"), " one on your own players' takes."];
  return h(
    "div.sections",
    pageHead("Continuo", "See what a player put down over each note of a bass line."),
    h(
      "div.card.tiles",
      field("Score", score, "MusicXML or MIDI: a bass line, or a full score."),
      field("Take", take, "Audio, MIDI, or a .match file."),
      field("Player model", model, none || "Optional: names the player."),
    ),
    h("div.stack", view.element, player.element),
  );
}
