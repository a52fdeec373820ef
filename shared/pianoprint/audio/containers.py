"""The packets of sound in an audio or video file, read by an FFmpeg that can open nothing else."""

from collections.abc import Iterator
from contextlib import suppress
from typing import IO, TypeAlias, cast

import av
from av.container import InputContainer

from pianoprint.audio.endings import is_cut_off
from pianoprint.audio.formats import DEMUXERS, HEAD_BYTES, is_audio
from pianoprint.audio.reading import Reader
from pianoprint.audio.wav import surplus_bytes
from pianoprint.cancellation import stop_if_cancelled
from pianoprint.errors import InputError

Packet: TypeAlias = "av.Packet[av.AudioStream]"
AGAIN = "Copy or export it again."

# With no protocol allowed, FFmpeg can open no file or URL itself, whatever an upload asks of it.
_CONFINED = {"format_whitelist": ",".join(DEMUXERS), "protocol_whitelist": "none"}
_UNTIMED = ("mp3", "aac")  # bare runs of frames, without timestamps
_UNMEASURED = (*_UNTIMED, "ogg", "mpeg", "mpegts")  # FFmpeg guesses their length, and can be hours out
_MOST_FAILURES = 1000  # to find a packet, in a row
_OGG_BEGINNING = b"OggS\0\2"
_OGG_PAGES = 2**18  # bytes, in a few of the largest


class Container:
    """`stated_seconds` is the length in a header that can be believed, or else 0.

    `promised_seconds` is that of the first sound track alone. `start` is where a player's clock starts.
    """

    def __init__(self, reader: Reader) -> None:
        if not reader.size:
            raise InputError(f"The file is empty (0 bytes). {AGAIN}", "empty")
        self._reader, self.surplus = reader, surplus_bytes(reader)
        with self._open(0) as container:
            tracks, self._format = _tracks(container), container.format.name
            believed = self._format not in _UNMEASURED and self.surplus <= 0
            own = (tracks[0].duration or 0) * float(tracks[0].time_base or 0)
            self.promised_seconds = max(own, 0) * believed
            self.stated_seconds = max(own, (container.duration or 0) / av.time_base, 0) * believed
            self.start = (container.start_time or 0) / av.time_base
            self.tracks, self.untimed = len(tracks), self._format in _UNTIMED

    def is_cut_off(self) -> bool:
        return self.surplus < 0 or is_cut_off(self._reader, self._format)

    def packets(self, track: int) -> Iterator[Packet]:
        """Ogg files can be joined end to end. FFmpeg stops at one with another rate, and is restarted."""
        start, container = 0, self._open(0)
        while True:
            reached = 0
            with container:
                tracks = _tracks(container)
                for packet in _demuxed(container, tracks[min(track, len(tracks) - 1)]):
                    reached = max(reached, packet.pos or 0)
                    yield packet
            if self._format != "ogg" or not reached:
                return
            if (ahead := self._reader.read_at(start + reached, _OGG_PAGES).find(_OGG_BEGINNING)) < 0:
                return
            try:
                container = self._open(start := start + reached + ahead)
            except InputError:
                return

    def _open(self, start: int) -> InputContainer:
        options = _CONFINED | ({"ignore_length": "1"} if self.surplus > 0 else {})
        try:
            return av.open(cast(IO[bytes], self._reader.view(start)), "r", container_options=options)
        except av.FFmpegError:
            if (head := self._reader.read_at(0, HEAD_BYTES)).startswith(b"MThd"):
                raise InputError(
                    "This is MIDI, and needs no transcribing. Use it as it is.", "not-audio"
                ) from None
            if is_audio(head):
                raise InputError(
                    f"The file is damaged: its header cannot be read. {AGAIN}", "damaged"
                ) from None
            message = "This is not audio in a known format. Export it as WAV, FLAC or MP3."
            raise InputError(message, "not-audio") from None


def _tracks(container: InputContainer) -> list[av.AudioStream]:
    if not container.streams.audio:
        raise InputError("The file holds no sound. Export it again with its sound track.", "no-sound")
    if tracks := [stream for stream in container.streams.audio if stream.codec_context]:
        return tracks
    raise InputError("The file's sound is in an unknown encoding. Export it as WAV or FLAC.", "not-audio")


def _demuxed(container: InputContainer, stream: av.AudioStream) -> Iterator[Packet]:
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
        if container.format.name == "ogg":  # it skips damage by itself, so this is the start of another file
            return
