// A piano roll that zooms, scrolls and plays, with lanes of marked spans beneath the notes.

import { soundLane } from "../audio/origin.js";
import { fill, h } from "../dom.js";
import { button } from "../parts/fields.js";
import { span } from "../wording.js";
import { play, stop } from "./player.js";
import { compass, paint } from "./roll-drawing.js";

const CLOSEST = 4; // seconds in view
const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

export class Roll {
  #notes;
  #title;
  #start;
  #seconds;
  #pitches;
  #found;
  #tint;
  #sound;
  #fixedLanes = [];
  #zoom = 1;
  #canvas = h("canvas", { onclick: (event) => this.#playFrom(event.offsetX) });
  #shades = h("div.shades");
  #lanes = h("div");
  #playhead = h("div.playhead", { hidden: true });
  #track = h("div.roll-track", this.#shades, this.#canvas, this.#lanes, this.#playhead);
  #view = h("div.roll", { tabindex: 0, role: "group", onscroll: () => this.#paint() }, this.#track);

  /**
   * `legend` stands beside the buttons. The notes of `found`, a shape's { start, end, pitches }, stand out.
   * Notes from `audio`, an answer's origin, come with their `sound`. The roll then spans the whole file, or `within` it.
   */
  constructor(notes, { title, legend, found, tint, audio, sound, within }) {
    this.#notes = notes;
    this.#title = title;
    this.#found = found;
    this.#tint = tint;
    this.#pitches = compass(notes);
    this.#start = audio ? (within?.start ?? 0) : Math.floor(notes[0][0]);
    const end = audio ? Math.min(within?.end ?? Infinity, audio.seconds) : notes.reduce((last, note) => Math.max(last, note[1]), 0);
    this.#seconds = Math.max(end - this.#start, 1);
    this.#sound = audio && sound();
    if (audio) this.#fixedLanes = [soundLane(audio, { start: this.#start, end })];
    this.#view.ariaLabel = `Piano roll of ${title}`;
    const tools = h(
      "div.row",
      button("Play", () => this.#playFrom(0), { class: "small play" }),
      button("Zoom in", () => this.#zoomTo(this.#zoom * 2), { class: "small" }),
      button("Zoom out", () => this.#zoomTo(this.#zoom / 2), { class: "small" }),
    );
    const heard = this.#sound && h("p.note", this.#sound.note, this.#sound.audio);
    this.element = h("div.stack.tight", h("div.row.apart", tools, legend), this.#view, heard);
    this.mark([], found);
    new ResizeObserver(() => this.#paint()).observe(this.#view);
  }

  /**
   * A lane has a `name` and `marks`, and may have `captions` across them. A mark has `start`, `end`, `kind` and
   * `label`. It may have `text`, `found`, a `level` to be filled to, a `shade` over the notes, and a span to be `heard`.
   * `choose` is called when it is pressed.
   */
  mark(given, found) {
    const lanes = [...this.#fixedLanes, ...given];
    this.#found = found;
    this.#paint();
    const shaded = lanes.flatMap(({ marks }) => marks).filter(({ shade }) => shade);
    fill(this.#shades, shaded.map((mark) => h("div", { class: mark.kind, style: this.#place(mark) })));
    fill(this.#lanes, lanes.map((lane) => lane.marks.length > 0 && this.#lane(lane)));
  }

  /** Play a span, with the playhead on it. `closer` zooms in on it first. */
  hear({ start, end, label, found }, { closer = false } = {}) {
    this.#found = found ?? this.#found;
    this.#paint();
    if (closer) {
      this.#zoomTo(this.#seconds / Math.max(3 * (end - start), 12), (start + end) / 2);
      this.#view.scrollIntoView({ block: "nearest" });
    }
    const whole = { start: this.#start, end: this.#start + this.#seconds };
    play(this.#notes, { start, end, label, whole, sound: this.#sound, onTime: (time) => this.#follow(time) });
  }

  /** Show the first `seconds` only, where the whole would be too fine to read. */
  fit(seconds) {
    this.#zoomTo(this.#seconds / seconds, this.#start);
  }

  /** Play from the left edge of the view, or stop if this roll is playing. */
  toggle() {
    if (this.#playhead.hidden) this.#playFrom(0);
    else stop();
  }

  #share(time) {
    return Math.min(Math.max((time - this.#start) / this.#seconds, 0), 1);
  }

  #timeAt(pixels) {
    return this.#start + ((this.#view.scrollLeft + pixels) / this.#track.clientWidth) * this.#seconds;
  }

  #place({ start, end }) {
    return { left: `${100 * this.#share(start)}%`, width: `${100 * (this.#share(end) - this.#share(start))}%` };
  }

  /** One stop for the Tab key, with the arrow keys moving inside it. */
  #lane({ name, marks, captions = [] }) {
    const buttons = marks.toSorted((a, b) => a.start - b.start).map((mark, place) => {
      const label = `${mark.label}, ${span(mark)}`;
      const attributes = { class: `mark ${mark.kind}`, title: label, "aria-label": label, tabindex: place ? -1 : 0 };
      const style = { ...this.#place(mark), "--level": `${100 * (mark.level ?? 1)}%` };
      const press = () => {
        mark.choose?.();
        this.hear({ ...mark, ...mark.heard, label });
      };
      return button(mark.text, press, { ...attributes, style });
    });
    const onkeydown = (event) => {
      if (!STEPS[event.key]) return;
      event.preventDefault();
      buttons[buttons.indexOf(event.target) + STEPS[event.key]]?.focus();
    };
    const written = captions.map((caption) => h("div.caption", { style: this.#place(caption) }, h("span", caption.text)));
    return h("div.lane", { role: "toolbar", "aria-label": name, onkeydown }, buttons, written);
  }

  #playFrom(pixels) {
    this.hear({ start: this.#timeAt(pixels), label: this.#title });
  }

  #zoomTo(zoom, centre = this.#timeAt(this.#view.clientWidth / 2)) {
    this.#zoom = Math.max(1, Math.min(zoom, this.#seconds / CLOSEST));
    this.#track.style.setProperty("--zoom", this.#zoom);
    this.#view.scrollLeft = this.#share(centre) * this.#track.clientWidth - this.#view.clientWidth / 2;
    this.#paint();
  }

  #follow(time) {
    this.#playhead.hidden = time === null;
    if (time === null) return;
    const at = this.#share(time) * this.#track.clientWidth;
    const { scrollLeft, clientWidth } = this.#view;
    this.#playhead.style.left = `${Math.min(at, this.#track.clientWidth - 2)}px`;
    if (at < scrollLeft - 1 || at > scrollLeft + clientWidth) this.#view.scrollLeft = at - clientWidth / 10;
  }

  #paint() {
    if (!this.#view.clientWidth) return;
    const [from, to] = [this.#timeAt(0), this.#timeAt(this.#view.clientWidth)];
    paint(this.#canvas, this.#notes, { from, to, pitches: this.#pitches, found: this.#found, tint: this.#tint });
  }
}
