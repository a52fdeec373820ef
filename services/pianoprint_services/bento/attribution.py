"""The attribution service: holds the models, ranks their performers for a recording, and says why."""

import logging
from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from pianoprint.attribution.answer import Attribution
from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.model import PerformerModel
from pianoprint.errors import InputError
from pianoprint.explanation.answer import Explanation
from pianoprint.explanation.examples import find_examples
from pianoprint.explanation.explain import explain_recording
from pianoprint.explanation.portrait import profile_of
from pianoprint.explanation.profile import Examples, PerformerMap, Profile
from pianoprint.performance.recording import Recording
from pianoprint.settings import read_settings
from pianoprint.store.registry import Registry
from pianoprint_services.bento.plain import service
from pianoprint_services.metrics import STAGE_SECONDS

DEFAULT_MODEL = "default"

log = logging.getLogger(__name__)


class AttributionStage:
    def __init__(self) -> None:
        self._settings = read_settings()
        # NumPy's own threads gain nothing on products this small, and spin on the cores that the towers need.
        threadpool_limits(1, "blas")
        self.registry = Registry(self._settings.home)
        try:
            self.registry.load(DEFAULT_MODEL)  # now, so that the first request does not wait for it
        except InputError as error:
            log.warning("%s", error)

    def attribute(
        self, recording: Recording, model: PerformerModel, *, candidates: Sequence[str], top: int
    ) -> Attribution:
        with STAGE_SECONDS.labels("attribution").time():
            return attribute_recording(recording, model, candidates=candidates, top=top)

    def explain(
        self,
        recording: Recording,
        model: PerformerModel,
        *,
        performer: str | None,
        candidates: Sequence[str],
        top: int,
    ) -> Explanation:
        with STAGE_SECONDS.labels("explanation").time():
            return explain_recording(recording, model, performer=performer, candidates=candidates, top=top)

    def performers(self, model: str) -> PerformerMap:
        return self.registry.load(model).map

    def profile(self, model: str, performer: str) -> Profile:
        return profile_of(self.registry.load(model), performer)

    def examples(self, model: str, performer: str, key: int) -> Examples:
        return find_examples(self.registry.load(model), performer, key, settings=self._settings)


attribution = service("attribution", AttributionStage)
