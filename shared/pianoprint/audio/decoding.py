"""From any audio or video file to its samples, a second at a time and each at its true time."""

from collections.abc import Iterator
from itertools import chain, groupby
from typing import cast

import av
import numpy as np

from pianoprint.arrays import Floats
from pianoprint.audio.containers import AGAIN, Container, Packet
from pianoprint.audio.formats import RATE
from pianoprint.audio.reading import Reader
from pianoprint.errors import InputError, LimitError
from pianoprint.io.times import clock

_LARGEST_FRAME = 8191  # bytes, in MP3 or AAC; a larger packet has swallowed some damage
_LARGEST_TAG = 2**16  # bytes that may follow the sound without being damage
_JITTER = 0.05  # seconds by which a sound file's timestamps may stray
_LONGEST_GAP = 600  # seconds; a later timestamp is itself damaged, unless the header bears it out
_RATES = range(1000, 6_144_001)
_LOUDEST = 2**16  # some programs write floats on the scale of 16-bit integers


class Decoder:
    """One file's sound. `warnings` is complete once `blocks` has been read to its end."""

    def __init__(self, reader: Reader) -> None:
        self._container = Container(reader)
        self.tracks = self._container.tracks
        self.warnings: list[str] = []

    def seconds(self, most: float) -> float:
        """The length, without decoding. A `LimitError` if it is over `most`."""
        if stated := self._container.stated_seconds:
            check_length(stated, most)
            return stated
        seconds = 0.0
        for packet in self._container.packets(0):
            seconds += (packet.duration or 0) * float(packet.time_base or 0)
            check_length(seconds - 1, most, so_far=True)  # an encoder pads the sound a little
        return min(seconds, most)

    def blocks(self, track: int, most_seconds: float) -> Iterator[Floats]:
        """Arrays of shape (samples, channels), at `RATE` and of up to a second."""
        count, faults = 0, list[tuple[float, float]]()
        for block in _resampled(self._frames(track, faults)):
            # Damage in a file of floats reads as NaN, or as numbers that no sound has.
            if not np.abs(block).max() <= _LOUDEST:
                bad = np.flatnonzero(~(np.abs(block) <= _LOUDEST).all(axis=1))
                block = block.copy()
                block[bad[0] : bad[-1] + 1] = 0
                faults.append(((count + bad[0]) / RATE, (bad[-1] + 1 - bad[0]) / RATE))
            check_length((count := count + len(block)) / RATE, most_seconds, so_far=True)
            yield block
        if not count:
            raise InputError(
                f"The file is damaged or empty: no sound can be read from it. {AGAIN}", "damaged"
            )
        self.warnings += self._oddities(count / RATE, track, faults)

    def _frames(self, track: int, faults: list[tuple[float, float]]) -> Iterator[av.AudioFrame | float]:
        """The frames, and between them the seconds of any gap. `faults` gets each gap's time and length."""
        container = self._container
        position = heard = 0.0  # seconds, with the gaps and without
        good_bytes = good_end = bad_bytes = 0
        for packet in container.packets(track):
            if (frames := _decoded(packet, untimed=container.untimed)) is None:
                bad_bytes += packet.size
                continue
            for frame in frames:
                if not container.untimed:
                    gap = 0 if frame.time is None else frame.time - container.start - position
                else:  # only the bytes that were passed over can say how much time was lost
                    gap = ((packet.pos or good_end) - good_end) * heard / good_bytes if good_bytes else 0
                if (
                    (0 if bad_bytes else _JITTER)
                    < gap
                    < max(_LONGEST_GAP, container.stated_seconds - position)
                ):
                    if position and gap > _JITTER:  # a video's sound may simply start late
                        faults.append((position, gap))
                    position += gap
                    yield gap
                seconds = frame.samples / frame.sample_rate
                position, heard, bad_bytes = position + seconds, heard + seconds, 0
                good_end = (packet.pos or good_end) + packet.size
                yield frame
            good_bytes += packet.size
        if bad_bytes > _LARGEST_TAG:
            faults.append((position, 0))

    def _oddities(self, seconds: float, track: int, faults: list[tuple[float, float]]) -> Iterator[str]:
        container = self._container
        if faults:
            lost = sum(length for _, length in faults)
            mended = f" Silence stands in for {lost:.1f} s." if lost >= _JITTER else ""
            guessed = " This format has no clock, so later times are estimates." if container.untimed else ""
            yield f"The file is damaged, first at {clock(min(faults)[0])}.{mended}{guessed if mended else ''}"
        if container.surplus > 0:
            yield "The file's header gives too short a length. All of its sound was read."
        elif container.is_cut_off() or (not track and seconds < container.promised_seconds - 1):
            yield f"The file is cut off: its sound ends early, at {clock(seconds)}."


def check_length(seconds: float, most: float, *, so_far: bool = False) -> None:
    if seconds > most + _JITTER:
        length = "is too long" if so_far else f"lasts {clock(seconds)}"
        advice = "Split it, or raise PIANOPRINT_MAX_HOURS."
        raise LimitError(f"The audio {length}, and the limit is {clock(most)}. {advice}", "too-long")


def _decoded(packet: Packet, *, untimed: bool) -> list[av.AudioFrame] | None:
    if untimed and packet.size > _LARGEST_FRAME:
        return None
    try:
        frames = packet.decode()
    except av.FFmpegError:
        return None
    return frames if all(frame.sample_rate in _RATES for frame in frames) else None


def _resampled(frames: Iterator[av.AudioFrame | float]) -> Iterator[Floats]:
    """Each run of frames with one rate and layout needs a resampler of its own."""
    channels = 1
    for shape, run in groupby(frames, _shape):
        if shape is None:
            count = round(sum(cast(Iterator[float], run)) * RATE)
            for start in range(0, count, RATE):
                yield np.zeros((min(RATE, count - start), channels), np.float32)
            continue
        resampler = av.AudioResampler("flt", rate=RATE, frame_size=RATE)
        for frame in chain(cast(Iterator[av.AudioFrame], run), [None]):  # None asks for what is held back
            try:
                seconds = resampler.resample(frame)
            except (av.FFmpegError, ValueError):
                message = "The file's rate or channels cannot be converted. Export it as WAV or FLAC."
                raise InputError(message, "not-audio") from None
            for second in seconds:
                samples = cast(Floats, second.to_ndarray()).reshape(second.samples, -1)
                channels = samples.shape[1]
                yield samples


def _shape(frame: av.AudioFrame | float) -> tuple[int, str, str] | None:
    if isinstance(frame, av.AudioFrame):
        return frame.sample_rate, frame.format.name, frame.layout.name
    return None
