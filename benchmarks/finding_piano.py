"""How much of each kind of sound is taken for a piano, as the tables of docs/audio-measured.md."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np
from scipy import signal

from pianoprint.arrays import Floats
from pianoprint.audio.formats import RATE
from pianoprint.audio.network.notes import find_notes
from pianoprint.audio.part_transcription import piano_seconds
from pianoprint.audio.piano import confirm, survey
from pianoprint_workers.shipped.listening.scenes import ENSEMBLES, played
from pianoprint_workers.shipped.listening.stems import make_stems
from pianoprint_workers.shipped.listening.wear import on_tape

LONGEST = 30  # seconds of each recording
CLIPS = 8  # of each generated ensemble, and five times as many with a piano


def read(path: Path) -> Floats:
    resampler = av.AudioResampler("flt", "mono", RATE)
    blocks = []
    with av.open(path) as container:
        for frame in container.decode(audio=0):
            blocks += [block.to_ndarray()[0] for block in resampler.resample(frame)]
            if (frame.time or 0) > LONGEST:
                break
    return np.concatenate(blocks)[: LONGEST * RATE]


def worn(samples: Floats) -> Floats:
    """2% fast, 100 Hz to 4 kHz, hiss 20 dB down, and all of it 40 dB quieter."""
    band = signal.butter(4, (100, 4000), "bandpass", fs=RATE, output="sos")
    sound = signal.sosfilt(band, signal.resample_poly(samples, 50, 51))
    return np.asarray(
        0.01 * (sound + np.random.default_rng(0).normal(0, sound.std() / 10, len(sound))), np.float32
    )


def print_recordings(paths: Sequence[Path], *, with_notes: bool) -> None:
    print(f"| recording | seconds | piano | on a worn tape |{' after the notes |' * with_notes}")
    spent = heard = 0.0
    for path in paths:
        samples, began = read(path), time.process_time()
        stretches, seconds = survey(samples), len(samples) / RATE
        spent, heard = spent + time.process_time() - began, heard + seconds
        shares = [piano_seconds(stretches) / seconds, piano_seconds(survey(worn(samples))) / seconds * 1.02]
        if with_notes:
            confirmed = confirm(samples, find_notes([samples]), stretches) if shares[0] else []
            shares.append(piano_seconds(confirmed) / seconds)
        print(f"| {path.stem} | {seconds:.0f} | {' | '.join(f'{share:.0%}' for share in shares)} |")
    print(f"\nThe survey took {1000 * spent / heard:.1f} ms of CPU for each second.\n")


def print_boundaries(sounds: Path) -> None:
    names = ("speech-1", "ragtime-piano", "speech-2", "strings", "ragtime-piano", "drums-and-bass")
    clips = [read(sounds / f"{name}.ogg")[: 12 * RATE] for name in names]
    print(f"Twelve seconds each of {', '.join(names)}:")
    print(
        ", ".join(f"{stretch.kind} to {stretch.end:.1f}" for stretch in survey(np.concatenate(clips))), "\n"
    )


def print_generated(data: Path, soundfont: Path) -> None:
    chance = np.random.default_rng(1)
    stems = make_stems(chance, data, "validation", [soundfont], 150)
    print("| generated | piano |")
    for ensemble, (kind, _, _) in ENSEMBLES.items():
        clips = [
            signal.resample_poly(on_tape(chance, played(chance, stems, ensemble)), 4, 1)
            for _ in range(CLIPS * (5 if kind == "piano" else 1))
        ]
        share = np.mean([piano_seconds(survey(clip)) * RATE / len(clip) for clip in clips])
        print(f"| {ensemble} | {share:.0%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds recordings.csv and sounds")
    parser.add_argument("recordings", type=Path, nargs="*", help="more audio files")
    parser.add_argument("--soundfont", type=Path, help="one that the weights were not trained on")
    parser.add_argument("--notes", action="store_true", help="also transcribe, and check the notes")
    asked = parser.parse_args()
    print_recordings([*sorted((asked.data / "sounds").iterdir()), *asked.recordings], with_notes=asked.notes)
    print_boundaries(asked.data / "sounds")
    if asked.soundfont:
        print_generated(asked.data, asked.soundfont)


if __name__ == "__main__":
    main()
