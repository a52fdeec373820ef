"""The models service: holds the models, ranks their performers for a recording, and says why."""

import logging
from importlib import import_module

from pydantic_core import to_json
from threadpoolctl import threadpool_limits

from pianoprint.attribution.attribute import attribute_recording
from pianoprint.errors import InputError
from pianoprint.library.examples import find_examples
from pianoprint.performance.recording import Recording
from pianoprint.store.registry import Registry
from pianoprint_services.rpc.messages import Bytes
from pianoprint_services.rpc.stage import Stage
from pianoprint_services.rpc.work import Answer, Lookup, RecordingWork
from pianoprint_services.runtime.metrics import STAGE_SECONDS
from pianoprint_services.stages.continuo import OnTake

DEFAULT_MODEL = "default"
# Imported by the stage alone: they bring SciPy and ONNX Runtime, which a cluster's gateway does without.
EXPLAINERS = ("explanation.explain", "explanation.portrait")

log = logging.getLogger(__name__)


class Attribute(RecordingWork):
    service = "models"

    model: str
    candidates: list[str]
    top: int

    def run(self, stage: "ModelsStage", recording: Recording) -> Answer:
        model = stage.registry.load(self.model)
        with STAGE_SECONDS.labels("attribution").time():
            answer = attribute_recording(recording, model, candidates=self.candidates, top=self.top)
        return Answer(answer.model_dump_json().encode(), (model.name, model.version))


class Explain(Attribute):
    performer: str | None

    def run(self, stage: "ModelsStage", recording: Recording) -> Answer:
        from pianoprint.explanation.explain import explain_recording

        model = stage.registry.load(self.model)
        with STAGE_SECONDS.labels("explanation").time():
            answer = explain_recording(
                recording, model, performer=self.performer, candidates=self.candidates, top=self.top
            )
        return Answer(answer.model_dump_json().encode(), (model.name, model.version))


class MapPerformers(Lookup):
    service = "models"

    model: str

    def run(self, stage: "ModelsStage") -> Answer:
        from pianoprint.explanation.mapping import map_performers

        return Answer(to_json(map_performers(stage.registry.load(self.model))))


class Portray(MapPerformers):
    performer: str

    def run(self, stage: "ModelsStage") -> Answer:
        from pianoprint.explanation.portrait import profile_of

        return Answer(to_json(profile_of(stage.registry.load(self.model), self.performer)))


class FindExamples(Portray):
    heavy = True  # it reads stored recordings

    key: int

    def run(self, stage: "ModelsStage") -> Answer:
        model = stage.registry.load(self.model)
        return Answer(to_json(find_examples(model, self.performer, self.key, settings=stage.settings)))


class AttributeTake(OnTake):
    service = "models"

    model: str

    def run(self, stage: "ModelsStage", file: Bytes) -> Answer:
        from pianoprint.continuo.answering import attribute_take
        from pianoprint.continuo.model import PlayerModel

        model = stage.registry.open(self.model, PlayerModel)
        return Answer(to_json(attribute_take(self.take(stage, file), model)), (model.name, model.version))


class ModelsStage(Stage):
    works = (Attribute, Explain, MapPerformers, Portray, FindExamples, AttributeTake)

    def __init__(self) -> None:
        super().__init__()
        for name in EXPLAINERS:
            import_module(f"pianoprint.{name}")
        # NumPy's own threads gain nothing on products this small, and spin on the cores that the towers need.
        threadpool_limits(1, "blas")
        self.registry = Registry(self.settings.home, threads=self.settings.model_threads)
        try:
            self.registry.load(DEFAULT_MODEL)  # now, so that the first request does not wait for it
        except InputError as error:
            log.warning("%s", error)
