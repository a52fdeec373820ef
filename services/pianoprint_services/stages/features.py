"""The features service: a performance's melodic patterns, voicings and other measures."""

from pydantic_core import to_json

from pianoprint.features.report import describe
from pianoprint.performance.recording import Recording
from pianoprint_services.rpc.messages import Bytes
from pianoprint_services.rpc.stage import Stage
from pianoprint_services.rpc.work import Answer, RecordingWork
from pianoprint_services.runtime.metrics import STAGE_SECONDS
from pianoprint_services.stages.continuo import OnTake


class Describe(RecordingWork):
    service = "features"

    def run(self, stage: Stage, recording: Recording) -> Answer:
        with STAGE_SECONDS.labels("features").time():
            return Answer(to_json(describe(recording)))


class AlignTake(OnTake):
    service = "features"

    window: float

    def run(self, stage: Stage, file: Bytes) -> Answer:
        from pianoprint.continuo.answering import alignment_of

        return Answer(to_json(alignment_of(self.take(stage, file), window=self.window)))


class FeaturesStage(Stage):
    works = (Describe, AlignTake)
