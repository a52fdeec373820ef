"""What the stages have in common."""

from typing import ClassVar

from pianoprint.performance.recording import Recording
from pianoprint.settings import read_settings
from pianoprint_services.rpc.messages import LONGEST_LINE, NOTE_BYTES, Bytes, unpack_recording
from pianoprint_services.rpc.work import Work
from pianoprint_services.runtime.executors import LARGE_FILE

MIDI_NOTE_BYTES = 6  # the least that a strike and a release take in a file


class Stage:
    """`works` is all that it does when it runs as a service."""

    works: ClassVar[tuple[type[Work], ...]]
    large_payload = LARGE_FILE // MIDI_NOTE_BYTES * NOTE_BYTES

    def __init__(self) -> None:
        self.settings = read_settings()

    @property
    def largest_payload(self) -> int:
        origin = self.settings.max_midi_bytes  # it came inside such a file
        return LONGEST_LINE + self.settings.max_notes * NOTE_BYTES + origin

    def recording(self, payload: Bytes, *, start: float | None, end: float | None) -> Recording:
        """The recording that came with a call. The cleanup stage has already cut it to its span."""
        return unpack_recording(payload, self.settings)
