"""Makes the weights that find the piano in audio, and its silent keys. It needs FluidSynth and eSpeak NG.

Run again, it goes on from what it has kept in the work folder.
"""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import signal

from pianoprint.arrays import Floats
from pianoprint.audio.network import key_filter
from pianoprint.audio.network.notes import find_notes
from pianoprint.audio.piano import WEIGHTS, in_context
from pianoprint.audio.piano_cues import STEP_SECONDS, cues_of, spectrum_of
from pianoprint.audio.piano_notes import evidence_of
from pianoprint.models.folder import array_bytes
from pianoprint.performance.notes import Performance
from pianoprint_workers.shipped.listening.fitting import fit_confirm, fit_survey
from pianoprint_workers.shipped.listening.keys import key_weights
from pianoprint_workers.shipped.listening.scenes import TRIAL_STEPS, scene, trial
from pianoprint_workers.shipped.listening.stems import Stems, make_stems

SOUNDFONTS = [
    Path("/usr/share/sounds/sf2/FluidR3_GM.sf2"),
    Path("/usr/share/sounds/sf3/MuseScore_General_Lite.sf3"),
]
STEMS, SCENES, WINDOWS = 900, 1300, 24


def kept(path: Path, make: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
    if not path.exists():
        path.write_bytes(array_bytes(dict(make())))
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


def survey_weights(stems: Stems) -> dict[str, Floats]:
    chance, cues, kinds = np.random.default_rng(5), [], []
    for _ in range(SCENES):
        sound, truth = scene(chance, stems)
        cues.append(in_context(cues_of(spectrum_of(sound))))
        kinds.append(truth)
    return fit_survey(np.concatenate(cues), np.concatenate(kinds))


def transcribed(stems: Stems, seed: int) -> dict[str, Any]:
    chance = np.random.default_rng([2, seed])
    sounds, is_piano = zip(*(trial(chance, stems) for _ in range(3)), strict=True)
    notes = find_notes([0.05 * signal.resample_poly(np.concatenate(sounds), 4, 1)], threads=1)
    return {"sounds": np.array(sounds), "is_piano": np.array(is_piano), "notes": notes.rows()}


def confirm_weights(stems: Stems, work: Path) -> dict[str, Floats]:
    evidence, truth = [], []
    for seed in range(WINDOWS):
        window = kept(work / f"window-{seed}.npz", partial(transcribed, stems, seed))
        for sound, is_piano in zip(window["sounds"], window["is_piano"], strict=True):
            notes = Performance.from_rows(window["notes"]).between(-0.03, TRIAL_STEPS * STEP_SECONDS - 0.03)
            window["notes"][:, :2] -= TRIAL_STEPS * STEP_SECONDS
            if len(notes):
                evidence.append(evidence_of(spectrum_of(sound), notes).mean(axis=0))
                truth.append(is_piano)
    return fit_confirm(np.array(evidence), np.array(truth))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds recordings.csv")
    parser.add_argument("--soundfonts", type=Path, nargs="+", default=SOUNDFONTS, help="of General MIDI")
    parser.add_argument("--work", type=Path, default=Path("build/listening"), help="where steps are kept")
    asked = parser.parse_args()
    asked.work.mkdir(parents=True, exist_ok=True)
    make = partial(make_stems, np.random.default_rng(0), asked.data, "train", asked.soundfonts, STEMS)
    stems = kept(asked.work / "stems.npz", make)
    key_filter.WEIGHTS.write_bytes(array_bytes(kept(asked.work / "keys.npz", partial(key_weights, stems))))
    survey = kept(asked.work / "survey.npz", partial(survey_weights, stems))
    WEIGHTS.write_bytes(array_bytes(survey | confirm_weights(stems, asked.work)))


if __name__ == "__main__":
    main()
