"""The features service: a performance's melodic patterns, voicings and other measures."""

from pydantic_core import to_json

from pianoprint.features.report import describe
from pianoprint.performance.recording import Recording
from pianoprint_services.rpc.stage import Stage
from pianoprint_services.rpc.work import Answer, Listening
from pianoprint_services.runtime.metrics import STAGE_SECONDS
from pianoprint_services.stages.continuo import AlignTake
from pianoprint_services.stages.plain import service


class Describe(Listening):
    service = "features"

    def run(self, stage: Stage, recording: Recording) -> Answer:
        with STAGE_SECONDS.labels("features").time():
            return Answer(to_json(describe(recording)))


class FeaturesStage(Stage):
    works = (Describe, AlignTake)


features = service("features", FeaturesStage)
