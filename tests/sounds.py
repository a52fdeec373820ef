"""Generated audio: a piano-like sound for any notes, written in any format. Samples are float32 at `RATE`."""

import io
from functools import cache
from pathlib import Path

import av
import numpy as np

from pianoprint.performance.notes import Performance
from tests.synthetic import play

RATE = 44100
FORMATS = {  # suffix: FFmpeg's muxer and encoder
    ".wav": ("wav", "pcm_s16le"),
    ".flac": ("flac", "flac"),
    ".aiff": ("aiff", "pcm_s16be"),
    ".mp3": ("mp3", "libmp3lame"),
    ".m4a": ("ipod", "aac"),
    ".aac": ("adts", "aac"),
    ".ogg": ("ogg", "libopus"),
    ".opus": ("opus", "libopus"),
    ".mka": ("matroska", "flac"),
}
_DAMPING = 0.15  # seconds that a string sounds after its key is released
_LONGEST = 4  # seconds


def piano(seconds: float = 10, player: int = 0, take: int = 0, *, cents: float = 0) -> np.ndarray:
    """The sound of `play(player, take, seconds=seconds)`."""
    return render(play(player, take, seconds=seconds), seconds=seconds, cents=cents)


def silence(seconds: float) -> np.ndarray:
    return np.zeros(round(seconds * RATE), np.float32)


def hiss(seconds: float, level: float = 0.05) -> np.ndarray:
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype(np.float32)


def render(notes: Performance, *, seconds: float | None = None, cents: float = 0) -> np.ndarray:
    samples = silence(notes.offset.max() + 0.5 if seconds is None else seconds)
    for onset, offset, pitch, velocity in notes.rows():
        into = samples[round(onset * RATE) :][: round(min(offset - onset + _DAMPING, _LONGEST) * RATE)]
        damper = np.exp(-40 * np.maximum(np.arange(len(into)) / RATE - (offset - onset), 0))
        into += (velocity / 127) ** 2 * damper * _string(pitch + cents / 100)[: len(into)]
    return samples


@cache
def _string(pitch: float) -> np.ndarray:
    """A stiff string, struck an eighth of the way along, whose upper partials die first."""
    time = np.arange(_LONGEST * RATE, dtype=np.float32) / RATE
    hertz, stiffness = 440 * 2 ** ((float(pitch) - 69) / 12), float(np.exp(0.0926 * pitch - 13.64))
    chance, sound = np.random.default_rng(round(pitch)), np.zeros_like(time)
    for n in range(1, min(16, int(7000 / hertz)) + 1):
        partial = n * hertz * ((1 + stiffness * n**2) / (1 + stiffness)) ** 0.5
        level = abs(float(np.sin(np.pi * n / 8.3) * np.exp(-partial / 1800))) / n
        decay = 0.8 * np.exp(-time * (2.5 + partial / 350)) + 0.2 * np.exp(-time * (0.5 + partial / 1500))
        sound += level * decay * np.sin(2 * np.pi * partial * time + chance.uniform(0, 6))
    hammer = np.convolve(chance.normal(0, 1, 4000), np.hanning(40) / 20, "same") * np.exp(-60 * time[:4000])
    sound[:4000] += 0.25 * hammer
    return 0.5 * sound * np.minimum(time / 0.003, 1)


def encode(samples, suffix=".wav", *, rate=None, codec=None, options=None) -> bytes:
    """A file of `samples`, shaped (time,) or (time, channels). `options` go to the muxer."""
    muxer, usual = FORMATS[suffix]
    codec, file = codec or usual, io.BytesIO()
    samples = np.ascontiguousarray(samples, np.float32).reshape(len(samples), -1)
    layout = {1: "mono", 2: "stereo"}.get(samples.shape[1], f"{samples.shape[1]}c")
    # Without `bitexact`, an Ogg file's bytes would differ each time.
    with av.open(file, "w", muxer, container_options={"fflags": "bitexact", **(options or {})}) as container:
        rate = rate or (48000 if "opus" in codec else RATE)
        # With its bit reservoir, the LAME in PyAV's wheel overruns a buffer on stereo.
        stream = container.add_stream(
            codec, rate, {"reservoir": "0"} if "mp3" in codec else {}, layout=layout
        )
        for start in range(0, len(samples), RATE):
            frame = av.AudioFrame.from_ndarray(samples[start : start + RATE].reshape(1, -1), "flt", layout)
            frame.sample_rate, frame.pts = RATE, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return file.getvalue()


def write(path: Path, samples, **options) -> Path:
    """In the format that the suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(samples, path.suffix.lower(), **options))
    return path
