// From a chosen file to its notes. Audio is sent once, and every later question sends only the notes.

import { get, oneAtATime, path, Problem, request, upload } from "../api.js";
import { announce, fill, h } from "../dom.js";
import { button } from "../parts/fields.js";
import { poll } from "../parts/polling.js";
import { hasKey, signIn, whenSignedIn } from "../session.js";
import { isLive } from "../train/job-wording.js";
import { percent } from "../wording.js";
import { holdsNotes, playableCopy } from "./files.js";
import { listeningCopy, NO_AUDIO, NO_COPY, Sound } from "./sound.js";

const LONGEST_REQUEST = 300; // seconds
const LARGEST_REQUEST = 350e6; // bytes: that long in stereo, at 24 bits and 192 kHz
const UNPLAYABLE = "this browser cannot play the file. Sign in and choose it again for a listening copy, or use WAV or FLAC";

const begun = new WeakMap();
const inTurn = oneAtATime();

/** It goes on while the visitor changes the model or looks at other pages. */
class Transcription {
  #file;
  #cancelled = new AbortController();
  #signal = this.#cancelled.signal;
  #job = null;
  #stage = h("span", { role: "status" }, "Opening the file…");
  #bar = h("progress", { "aria-label": "Transcription" });
  #more = h("div");
  #outage = h("div");
  #briefs = [];
  failed = false;

  constructor(file) {
    this.#file = file;
    const head = h("div.row.apart", h("p", h("strong", file.name), " · ", this.#stage), button("Cancel", () => this.cancel(), { class: "small" }));
    this.element = h("section.card.stack", { "aria-label": "Transcribing" }, head, this.#bar, this.#more, this.#outage);
    const cancelled = new Promise((_, reject) => this.#signal.addEventListener("abort", () => reject(this.#signal.reason)));
    this.done = Promise.race([this.#run(), cancelled]);
    this.done.catch(() => (this.failed = true));
  }

  cancel() {
    this.#cancelled.abort(Object.assign(new Problem(`You cancelled the transcription of ${this.#file.name}.`), { cancelled: true }));
    this.#cancelJob();
  }

  /** A few words on how far it is, which keep up to date. */
  brief() {
    this.#briefs.push(h("span", this.#stage.textContent));
    return this.#briefs.at(-1);
  }

  /** The job may have just ended, and then there is nothing to stop. */
  #cancelJob() {
    if (this.#job && isLive(this.#job)) request("DELETE", path`v1/jobs/${this.#job.id}`).catch(() => {});
  }

  #show(text, share, more) {
    for (const element of [this.#stage, ...this.#briefs]) if (element.textContent !== text) element.textContent = text;
    if (share === undefined) this.#bar.removeAttribute("value");
    else this.#bar.value = share;
    this.#bar.hidden = share === null;
    fill(this.#more, more);
  }

  #send(address, options) {
    this.#show("Waiting for its turn…");
    const onProgress = (share) => (share < 1 ? this.#show(`Uploading: ${percent(share)}`, share) : this.#show("Transcribing…"));
    return inTurn(() => upload("POST", address, this.#file, { onProgress, signal: this.#signal, ...options }));
  }

  async #run() {
    const own = await playableCopy(this.#file);
    const sources = own ? [{ url: own.url, name: "the recording itself" }] : [];
    const long = Number.isFinite(own?.seconds) ? own.seconds > LONGEST_REQUEST : this.#file.size > LARGEST_REQUEST;
    const inRequest = async () => ({ midi: await this.#send("v1/notes", { type: "blob" }), sound: () => new Sound(sources, UNPLAYABLE) });
    const inJob = async () => {
      const address = await this.#runJob();
      const midi = await (await request("GET", `${address}/midi`, { signal: this.#signal })).blob();
      return { midi, sound: () => new Sound([...sources, listeningCopy(address)], NO_COPY) };
    };
    const unless = (passable, other) => (error) => (passable(error) ? other() : Promise.reject(error));
    if (long) return inJob();
    // Only a job makes a listening copy. But not every key may start one, and the file may be meant as MIDI.
    const noJob = ({ status, reason }) => status === 403 || reason === "not-audio" || reason === "empty";
    if (!own && (await hasKey())) return inJob().catch(unless(noJob, inRequest));
    return inRequest().catch(unless(({ reason }) => reason === "needs-job", inJob));
  }

  async #runJob() {
    if (!(await hasKey())) {
      const why = "This recording is too long to transcribe without a key. Sign in and it goes on, or choose an excerpt of up to five minutes.";
      this.#show("Waiting for you to sign in", null, h("div.message.row.apart", why, button("Sign in", signIn, { class: "small primary" })));
      announce(why);
      await whenSignedIn();
    }
    this.#job = await this.#send("v1/transcriptions", { query: { name: this.#file.name.slice(0, 200) } });
    if (this.#signal.aborted) this.#cancelJob();
    const follow = async () => {
      try {
        this.#job = await get(path`v1/jobs/${this.#job.id}`, { signal: this.#signal });
      } catch (error) {
        if (error.status !== 404) throw error;
        this.#job = { state: "cancelled" };
      }
      const { state, progress, notice } = this.#job;
      const held = notice && h("p.message", notice);
      if (state === "queued") this.#show("Waiting for a worker…", undefined, held);
      else this.#show(`Transcribing: ${percent(progress ?? 0)}`, progress ?? 0, held);
      return isLive(this.#job);
    };
    await poll(follow, { milliseconds: 500, signal: this.#signal, outcome: this.#outage });
    this.#signal.throwIfAborted();
    if (this.#job.state !== "succeeded") throw new Problem(this.#job.error ?? "The transcription was cancelled on the server.");
    return path`v1/transcriptions/${this.#job.id}`;
  }
}

/**
 * Gives the `midi` to send in a file's place, and a function that makes its `sound` if the notes came from audio.
 * `waiting` is handed the transcription while there is one to wait for.
 */
export async function notesOf(file, waiting, signal) {
  if (await holdsNotes(file)) return { midi: file, sound: () => new Sound([], NO_AUDIO) };
  signal.throwIfAborted();
  if (!begun.has(file)) begun.set(file, new Transcription(file));
  waiting(begun.get(file));
  const notes = await begun.get(file).done;
  signal.throwIfAborted();
  return notes;
}

/** A transcription that failed or was cancelled begins anew only after this, and not whenever a page is drawn. */
export const allowRetry = (file) => begun.get(file)?.failed && begun.delete(file);
export const abandon = (file) => begun.get(file)?.cancel();
