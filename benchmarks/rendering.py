"""MIDI played on a sampled piano by fluidsynth."""

import shutil
import subprocess
import wave
from pathlib import Path

from pianoprint.audio.formats import RATE
from pianoprint.performance.notes import Performance
from pianoprint.performance.writing import write_midi

PIANOS = (
    Path("/usr/share/sounds/sf3/MuseScore_General_Lite.sf3"),
    Path("/usr/share/sounds/sf2/FluidR3_GM.sf2"),
)


def render(notes: Performance, seconds: float, piano: Path, path: Path) -> None:
    """Write exactly the first `seconds` as a 16-bit stereo WAV file."""
    if not shutil.which("fluidsynth") or not piano.exists():
        raise SystemExit(
            "Install fluidsynth, fluid-soundfont-gm and musescore-general-soundfont-small first."
        )
    midi, raw = path.with_suffix(".source.mid"), path.with_suffix(".raw")
    midi.write_bytes(write_midi(notes.between(None, seconds)))
    options = ["-qni", "-r", str(RATE), "-T", "raw", "-O", "s16", "-o", "synth.dynamic-sample-loading=1"]
    subprocess.run(["fluidsynth", *options, "-F", raw, piano, midi], check=True, capture_output=True)
    size = 4 * round(seconds * RATE)
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(raw.read_bytes()[:size].ljust(size, b"\0"))
