"""transkun's own command, at its defaults: `python -m benchmarks.transkun_command IN.wav OUT.mid`.

transkun is installed without its dependencies, and its torchaudio does not load beside our torch.
The stand-ins below only find its files, read a 16-bit WAV file and write the notes. It does all the rest.
"""

import importlib
import json
import sys
import wave
from importlib.resources import files
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import torch

from pianoprint.performance.notes import Performance
from pianoprint.performance.writing import write_midi


def stand_in(name: str, **contents: Any) -> None:
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(contents)


def configuration(path: str) -> dict[str, SimpleNamespace]:
    model = json.loads(Path(path).read_text(encoding="utf-8"))["Model"]
    module = importlib.import_module(model["module"])
    return {"Model": SimpleNamespace(module=module, config=SimpleNamespace(**model["config"]))}


def sound(path: str) -> SimpleNamespace:
    with wave.open(path) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        return SimpleNamespace(
            frame_rate=file.getframerate(), channels=file.getnchannels(), get_array_of_samples=lambda: samples
        )


def midi(events: list[Any]) -> SimpleNamespace:
    rows = [(note.start, note.end, note.pitch, note.velocity) for note in events if note.pitch > 0]
    return SimpleNamespace(write=lambda path: Path(path).write_bytes(write_midi(Performance.from_rows(rows))))


def mel_filters(n_freqs: int, n_mels: int, **_: float) -> torch.Tensor:
    """Only their shape matters: the checkpoint's own filters are loaded over them."""
    return torch.zeros(n_freqs, n_mels)


def main() -> None:
    stand_in("mir_eval")
    stand_in("pretty_midi")
    stand_in("moduleconf", parseFromFile=configuration)
    stand_in("pkg_resources", resource_filename=lambda _, name: str(files("transkun") / name))
    stand_in("pydub", AudioSegment=SimpleNamespace(from_file=sound))
    stand_in("torchaudio", functional=SimpleNamespace(melscale_fbanks=mel_filters))
    command = importlib.import_module("transkun.transcribe")
    vars(command)["writeMidi"] = midi
    command.main()


if __name__ == "__main__":
    main()
