"""What every recipe records of how it made a model."""

from datetime import UTC, datetime
from importlib.metadata import version

from pianoprint.models.manifest import Provenance
from pianoprint_workers.recipes.options import Options


def provenance_of(
    recipe: str, options: Options, corpus_sha256: str, *, base: str | None = None
) -> Provenance:
    return Provenance(
        corpus_sha256=corpus_sha256,
        recipe=recipe,
        options=options.model_dump(mode="json"),
        seed=options.seed,
        software=version("pianoprint"),
        trained=datetime.now(UTC).replace(microsecond=0),
        base=base,
    )
