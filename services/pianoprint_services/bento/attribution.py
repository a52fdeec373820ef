"""The attribution service: holds the models, and ranks their performers for a recording."""

import logging
from collections.abc import Sequence

from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.model import PerformerModel
from pianoprint.performance.recording import Recording
from pianoprint.store.registry import Registry

from pianoprint.attribution.answer import Attribution
from pianoprint.errors import InputError
from pianoprint.settings import read_settings
from pianoprint_services.bento.plain import service
from pianoprint_services.metrics import STAGE_SECONDS

DEFAULT_MODEL = "default"

log = logging.getLogger(__name__)


class AttributionStage:
    def __init__(self) -> None:
        self.registry = Registry(read_settings().home)
        try:
            self.registry.load(DEFAULT_MODEL)  # now, so that the first request does not wait for it
        except InputError as error:
            log.warning("%s", error)

    def attribute(
        self, recording: Recording, model: PerformerModel, *, candidates: Sequence[str], top: int
    ) -> Attribution:
        with STAGE_SECONDS.labels("attribution").time():
            return attribute_recording(recording, model, candidates=candidates, top=top)


attribution = service("attribution", AttributionStage)
