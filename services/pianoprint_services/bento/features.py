"""The features service: a performance's melodic patterns, voicings and other measures."""

from pianoprint.features.report import Features, describe
from pianoprint.performance.recording import Recording
from pianoprint_services.bento.plain import service
from pianoprint_services.metrics import STAGE_SECONDS


class FeaturesStage:
    def describe(self, recording: Recording) -> Features:
        with STAGE_SECONDS.labels("features").time():
            return describe(recording)


features = service("features", FeaturesStage)
