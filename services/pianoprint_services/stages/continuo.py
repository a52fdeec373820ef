"""Work on a score and a take of it. The features service aligns, and the models service names the player."""

from typing import ClassVar

from pianoprint.continuo.take import Take
from pianoprint_services.rpc.messages import Bytes, unpack_files
from pianoprint_services.rpc.stage import Stage
from pianoprint_services.rpc.work import FileWork
from pianoprint_services.runtime.metrics import STAGE_SECONDS


class OnTake(FileWork):
    parts: ClassVar[dict[str, str]] = {"score": "max_chart_bytes", "performance": "max_midi_bytes"}
    performance = "performance"
    large_file = 128 * 1024

    def take(self, stage: Stage, files: Bytes) -> Take:
        from pianoprint.continuo.answering import take_of

        with STAGE_SECONDS.labels("alignment").time():
            return take_of(*unpack_files(files, len(self.parts)), limits=stage.settings)
