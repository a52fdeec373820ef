"""From any audio or video file to its samples, a second at a time and each at its true time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from typing import IO, cast

import av
import numpy as np
from av.container import InputContainer

from pianoprint.arrays import Floats
from pianoprint.audio.formats import DEMUXERS, RATE, is_audio
from pianoprint.audio.reading import Reader
from pianoprint.audio.wav import surplus_bytes
from pianoprint.cancellation import stop_if_cancelled
from pianoprint.errors import InputError, LimitError

# With no protocol allowed, FFmpeg can open nothing itself, whatever a file asks of it.
_CONFINED = {"format_whitelist": ",".join(DEMUXERS), "protocol_whitelist": "none"}
_UNTIMED = ("mp3", "aac")  # bare runs of frames, whose length FFmpeg may only guess from the first few
_LARGEST_FRAME = 8191  # bytes, in those formats; a larger packet has swallowed some damage
_JITTER = 0.05  # seconds by which a sound file's timestamps may stray
_LONGEST_GAP = 600  # seconds; a later timestamp is itself damaged
_MOST_FAILURES = 1000  # to find a packet, in a row
_RATES = range(1000, 6_144_001)
_LOUDEST = 2**16  # some programs write floats on the scale of 16-bit integers
_AGAIN = "Copy or export it again."


class Decoder:
    """One file's sound. `warnings` is complete once `blocks` has been read to its end."""

    def __init__(self, reader: Reader) -> None:
        if not reader.size:
            raise InputError(f"The file is empty (0 bytes). {_AGAIN}", "empty")
        self.warnings: list[str] = []
        self._reader, self._surplus = reader, surplus_bytes(reader)
        with self._open() as container:
            self.tracks = len(tracks := _tracks(container))
            self._untimed = container.format.name in _UNTIMED
            stated = float(tracks[0].duration * tracks[0].time_base) if tracks[0].duration else 0  # type: ignore[operator]
            self._stated = 0 if self._surplus > 0 else stated or (container.duration or 0) / av.time_base
            self._exact = bool(stated) and not self._untimed

    def seconds(self, most: float = np.inf) -> float:
        """The length, without decoding. Where the header may be wrong, packets are counted up to `most`."""
        if self._stated > 0 and not self._untimed:
            return self._stated
        seconds = 0.0
        with self._open() as container:
            for packet in _packets(container, _tracks(container)[0]):
                if (seconds := seconds + float((packet.duration or 0) * (packet.time_base or 0))) > most:
                    return max(seconds, self._stated)
        return seconds

    def blocks(self, track: int, most_seconds: float) -> Iterator[Floats]:
        """Arrays of shape (samples, channels), at `RATE` and of up to a second."""
        count = 0
        with self._open() as container:
            for block in _resampled(self._frames(container, _tracks(container)[track])):
                check_length((count := count + len(block)) / RATE, most_seconds, so_far=True)
                yield block
        if not count:
            raise InputError(
                f"The file is damaged or empty: no sound can be read from it. {_AGAIN}", "damaged"
            )
        if self._surplus > 0:
            self.warnings.append("The file's header gives too short a length. All of its sound was read.")
        elif self._surplus < 0 or (self._exact and not track and count / RATE < self._stated - 1):
            self.warnings.append(f"The file is cut off: its sound ends early, at {clock(count / RATE)}.")

    def _frames(self, container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame | float]:
        """The frames, and between them the seconds of any sound that is missing."""
        zero = (container.start_time or 0) / av.time_base
        position, missing = 0.0, 0.0  # seconds
        good_bytes = bad_bytes = 0
        first_fault = None
        for packet in _packets(container, stream):
            frames = _decoded(packet)
            if frames is None or (self._untimed and packet.size > _LARGEST_FRAME):
                first_fault = position if first_fault is None else first_fault
                bad_bytes += packet.size
                continue
            for frame in frames:
                if self._untimed:  # only the bytes that were lost can say how much time was
                    gap = bad_bytes * (position - missing) / good_bytes if good_bytes else 0
                else:
                    gap = 0 if frame.pts is None else frame.time - zero - position
                if (0 if bad_bytes else _JITTER) < gap < _LONGEST_GAP:
                    if position:  # a video's sound may simply start late
                        first_fault = position if first_fault is None else first_fault
                        missing += gap
                    position += gap
                    yield gap
                position, bad_bytes = position + frame.samples / frame.sample_rate, 0
                yield frame
            good_bytes += packet.size
        # A bad last packet is most often a tag.
        if first_fault is not None and (missing or bad_bytes > 2**16):
            lost = f" Silence stands in for {missing:.1f} s." if missing >= 0.05 else ""
            self.warnings.append(f"The file is damaged, first at {clock(first_fault)}.{lost}")

    @contextmanager
    def _open(self) -> Iterator[InputContainer]:
        self._reader.seek(0)
        options = _CONFINED | ({"ignore_length": "1"} if self._surplus > 0 else {})
        try:
            file = cast(IO[bytes], self._reader)
            container = av.open(file, "r", container_options=options)
        except av.FFmpegError:
            if is_audio(self._reader.read_at(0, 16)):
                raise InputError(
                    f"The file is damaged: its header cannot be read. {_AGAIN}", "damaged"
                ) from None
            message = "This is not audio in a known format. Export it as WAV, FLAC or MP3."
            raise InputError(message, "not-audio") from None
        with container:
            yield container


def check_length(seconds: float, most: float, *, so_far: bool = False) -> None:
    if seconds > most + _JITTER:
        length = "is too long" if so_far else f"lasts {clock(seconds)}"
        raise LimitError(f"The audio {length}, and the limit here is {clock(most)}. Split it.", "too-long")


def clock(seconds: float) -> str:
    """As a player shows a time.

    >>> clock(65), clock(3600)
    ('1:05', '1:00:00')
    """
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def _tracks(container: InputContainer) -> list[av.AudioStream]:
    if not container.streams.audio:
        raise InputError("The file holds no sound. Export it again with its sound track.", "no-sound")
    if tracks := [stream for stream in container.streams.audio if stream.codec_context]:
        return tracks
    raise InputError("The file's sound is in an unknown encoding. Export it as WAV or FLAC.", "not-audio")


def _packets(container: InputContainer, stream: av.AudioStream) -> Iterator["av.Packet[av.AudioStream]"]:
    """A demuxer that has met damage can often go on after it."""
    failures = 0
    while failures < _MOST_FAILURES:
        with suppress(av.FFmpegError):
            for packet in container.demux(stream):
                stop_if_cancelled()
                failures = 0
                yield packet
            return
        failures += 1


def _decoded(packet: "av.Packet[av.AudioStream]") -> list[av.AudioFrame] | None:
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
        for frame in _then_none(cast(Iterator[av.AudioFrame], run)):
            try:
                seconds = resampler.resample(frame)
            except av.FFmpegError:
                message = "The file's rate or channels cannot be converted. Export it as WAV or FLAC."
                raise InputError(message, "not-audio") from None
            for second in seconds:
                samples = second.to_ndarray().reshape(second.samples, -1)
                channels = samples.shape[1]
                yield samples if np.abs(samples).max() <= _LOUDEST else _mended(samples)


def _shape(frame: av.AudioFrame | float) -> tuple[int, str, str] | None:
    return (
        (frame.sample_rate, frame.format.name, frame.layout.name)
        if isinstance(frame, av.AudioFrame)
        else None
    )


def _then_none(frames: Iterator[av.AudioFrame]) -> Iterator[av.AudioFrame | None]:
    """None asks a resampler for what it has held back."""
    yield from frames
    yield None


def _mended(samples: Floats) -> Floats:
    """Damage in a file of floats reads as NaN, or as numbers that no sound has."""
    return np.where(np.abs(samples) <= _LOUDEST, samples, np.float32(0))
