"""A study as a kind of job."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import Field

from pianoprint.archive.database.errors import RecordsError
from pianoprint.archive.jobs.job import Job
from pianoprint.settings import Settings
from pianoprint.store.corpora import Corpora
from pianoprint.store.quota import check_room
from pianoprint.store.studies import Studies
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.study.options import StudyOptions
from pianoprint_workers.tasks.kinds import Assignment

if TYPE_CHECKING:
    from pianoprint.archive.jobs.records import Records


class StudyRequest(StudyOptions):
    corpus: str = Field(description="The name of a stored corpus.")


def submit(records: Records, settings: Settings, asked: StudyRequest) -> Job:
    from pianoprint.archive.jobs.records import new_id  # late, so that a server starts without SQLAlchemy

    asked.check_models(settings.home)
    Corpora(settings.home, settings).check_family(asked.corpus, "performers", "A study needs recordings.")
    check_room(settings, 0)
    job = new_id()
    corpus = Corpora(settings.home, settings).pin(asked.corpus, job).relative_to(settings.home)
    try:
        inputs = {"corpus": str(corpus), "study": job}
        return records.add(job, "study", asked.model_dump(mode="json"), inputs, queue="cpu")
    except RecordsError:
        raise  # the job may have been stored all the same, and would need its files
    except BaseException:
        release(job, settings)
        raise


def work(assignment: Assignment) -> dict[str, Any]:
    from pianoprint_workers.study.run import run_study  # late, so that a server holds no scikit-learn

    settings, study = assignment.settings, assignment.inputs["study"]
    studies = Studies(settings.home)
    if not studies.has(study):
        run = Run(settings.home / assignment.inputs["corpus"], assignment.work, settings, assignment.report)
        run_study(run, StudyRequest.model_validate(assignment.request), out := assignment.work / "study")
        assignment.seal()
        studies.keep(study, out)
    return {"report": f"/v1/studies/{study}/report"}


def release(job: str, settings: Settings) -> None:
    Corpora(settings.home, settings).release(job)
