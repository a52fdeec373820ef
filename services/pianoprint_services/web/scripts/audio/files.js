// What the browser can tell of a chosen file before it is sent.

import { h } from "../dom.js";

export const MIDI_TYPES = ".mid,.midi,.kar,.rmi,.smf";
export const AUDIO_TYPES =
  "audio/*,video/*,.wav,.wave,.bwf,.rf64,.w64,.flac,.aif,.aiff,.aifc,.caf,.mp3,.mp2,.m4a,.aac,.ogg,.oga,.opus,.wma,.mp4,.m4v,.mov,.mkv,.mka,.webm,.avi";

const HEAD = 512; // bytes: a MIDI file may lie inside a RIFF or MacBinary wrapper
const PATIENCE = 5000; // milliseconds: a phone may load nothing until it is asked to play

/** By content, since a name can mislead. The server says what is wrong with a file that cannot be read. */
export async function holdsNotes(file) {
  const head = await file.slice(0, HEAD).text().catch(() => null);
  return head === null || head.includes("MThd") || /\.match$/i.test(file.name);
}

/** Gives the `url` that plays the file and its `seconds`, or null if this browser cannot play it. */
export function playableCopy(file) {
  const url = URL.createObjectURL(file);
  return new Promise((resolve) => {
    const audio = h("audio", {
      preload: "metadata",
      src: url,
      // Without a decoder for its sound, a video still loads, and plays silence.
      onloadedmetadata: () => resolve(audio.captureStream?.().getAudioTracks().length === 0 ? null : { url, seconds: audio.duration }),
      onerror: () => resolve(null),
    });
    setTimeout(() => resolve({ url, seconds: NaN }), PATIENCE);
  });
}
