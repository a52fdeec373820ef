"""Work on a score and a take of it. The features service aligns, and the models service names the player."""

from typing import TYPE_CHECKING, ClassVar

from pydantic_core import to_json

from pianoprint_services.rpc.messages import Bytes, unpack_files
from pianoprint_services.rpc.stage import Stage
from pianoprint_services.rpc.work import Answer, Reading
from pianoprint_services.runtime.metrics import STAGE_SECONDS

if TYPE_CHECKING:
    from pianoprint.continuo.take import Take
    from pianoprint_services.stages.models import ModelsStage


class OnTake(Reading):
    parts: ClassVar[dict[str, str]] = {"score": "max_chart_bytes", "performance": "max_midi_bytes"}
    large_file = 128 * 1024

    def take(self, stage: Stage, files: Bytes) -> "Take":
        from pianoprint.continuo.answering import take_of

        with STAGE_SECONDS.labels("alignment").time():
            return take_of(*unpack_files(files, len(self.parts)), limits=stage.settings)


class AlignTake(OnTake):
    service = "features"

    window: float

    def run(self, stage: Stage, file: Bytes) -> Answer:
        from pianoprint.continuo.answering import alignment_of

        return Answer(to_json(alignment_of(self.take(stage, file), window=self.window)))


class AttributeTake(OnTake):
    service = "models"

    model: str

    def run(self, stage: "ModelsStage", file: Bytes) -> Answer:
        from pianoprint.continuo.answering import attribute_take
        from pianoprint.continuo.model import PlayerModel

        model = stage.registry.open(self.model, PlayerModel)
        return Answer(to_json(attribute_take(self.take(stage, file), model)), (model.name, model.version))
