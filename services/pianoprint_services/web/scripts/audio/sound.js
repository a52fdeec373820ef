// The real sound of a recording, from the first source that this browser can play.

import { h } from "../dom.js";

const SYNTHESISED = "The sound is synthesised from the notes";

export const NO_AUDIO = "only the transcription is here";

export class Sound {
  audio = h("audio", { preload: "metadata" });
  note = h("span");
  playable = false;

  /** A source has a `url`, and a `name` for what it is. `why` is said if none can be played. */
  constructor(sources, why) {
    const left = [...sources];
    const tryNext = () => {
      const source = left.shift();
      this.playable = Boolean(source);
      this.note.textContent = source ? `You hear ${source.name}.` : `${SYNTHESISED}: ${why}.`;
      if (source) this.audio.src = source.url;
    };
    this.audio.addEventListener("error", tryNext);
    tryNext();
  }
}

export const listeningCopy = (address) => ({ url: `${address}/audio`, name: "the listening copy" });
export const NO_COPY = "the listening copy is gone, or this browser cannot play Ogg Opus";
