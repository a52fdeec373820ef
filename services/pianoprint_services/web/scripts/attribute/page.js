// Attribute: drop recordings, choose who may be playing, and read the answers.

import { link } from "../address.js";
import { request } from "../api.js";
import { AUDIO_TYPES, MIDI_TYPES } from "../audio/files.js";
import { abandon, allowRetry, notesOf } from "../audio/transcription.js";
import { fill, h } from "../dom.js";
import { stop } from "../music/player.js";
import { dropZone } from "../parts/drop.js";
import { button } from "../parts/fields.js";
import { pageHead } from "../parts/layout.js";
import { DEFAULT_MODEL, listModels, modelPicker, readCard } from "../parts/models.js";
import { action, loading, Slot } from "../parts/states.js";
import { fileList } from "./files.js";
import { result } from "./result.js";
import { shortlistPicker } from "./shortlist.js";

// Kept while the visitor looks at other pages.
const desk = { files: [], shown: null, model: DEFAULT_MODEL, candidate: [] };

function useModel(model) {
  if (model !== desk.model) Object.assign(desk, { model, candidate: [] });
}

export default async function attribute(query, signal) {
  const models = await listModels(signal);
  useModel(query.model ?? (models.some(({ name }) => name === desk.model) ? desk.model : DEFAULT_MODEL));
  const [shortlist, files, answer] = [new Slot(signal), new Slot(signal), new Slot(signal)];
  const asked = () => ({ model: desk.model, candidate: desk.candidate });
  const [outcome, page] = [h("div"), h("div.sections.attribute")];

  function show(file) {
    desk.shown = file;
    stop();
    page.classList.toggle("answering", Boolean(file));
    const listening = file && `Listening to ${file.name}…`;
    const draw = async (inner) => {
      if (!file) return null;
      const notes = await notesOf(file, ({ element }) => fill(answer.element, element), inner);
      fill(answer.element, loading(listening));
      return result(file, notes, asked(), inner);
    };
    answer.load(listening, draw, () => {
      allowRetry(file);
      refresh();
    });
  }

  function refresh() {
    const list = (inner) => fileList(desk.files, asked(), { shown: desk.shown, show, clear, signal: inner });
    files.load(null, (inner) => desk.files.length > 1 && list(inner));
    show(desk.shown);
  }

  function add(added) {
    const same = (a, b) => a.name === b.name && a.size === b.size && a.lastModified === b.lastModified;
    // The one that is there already may have been transcribed.
    const chosen = added.map((file) => desk.files.find((old) => same(file, old)) ?? file);
    desk.files = [...desk.files.filter((old) => !chosen.includes(old)), ...chosen];
    desk.shown = chosen[0];
    chosen.forEach(allowRetry);
    refresh();
  }

  function clear() {
    desk.files.forEach(abandon);
    Object.assign(desk, { files: [], shown: null });
    refresh();
    page.querySelector(".drop button").focus();
  }

  function loadShortlist() {
    const choose = (candidate) => {
      desk.candidate = candidate;
      refresh();
    };
    shortlist.load(null, async (inner) => shortlistPicker(await readCard(desk.model, inner), desk.candidate, choose));
  }

  function chooseModel(model) {
    useModel(model);
    history.replaceState(null, "", link("attribute", { model }));
    fill(shortlist.element);
    loadShortlist();
    refresh();
  }

  async function tryExample() {
    const midi = await (await request("GET", "web/example.mid")).blob();
    add([new File([midi], "A blues that a program played.mid", { lastModified: 0 })]);
  }

  loadShortlist();
  refresh();
  return fill(
    page,
    pageHead("Who is playing?", "Give it a piano recording, as audio or MIDI. It names the pianist, says how sure it is, and shows why."),
    h(
      "div.desk",
      dropZone(add, { signal, prompt: "Drop audio or MIDI files here", accept: `${AUDIO_TYPES},${MIDI_TYPES}` }, button("Try the example", action(outcome, tryExample))),
      h("div.stack.tight", modelPicker(models, desk.model, chooseModel), shortlist.element, outcome),
    ),
    files.element,
    answer.element,
  );
}
