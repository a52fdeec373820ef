"""Runs a study's parts, keeps each as it ends, and writes the report and the tables."""

import logging
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from pianoprint.errors import InputError
from pianoprint.io.disk import read_record, replace_file, write_record
from pianoprint.reports.study import Section, study_page
from pianoprint.store.registry import Registry
from pianoprint.store.studies import CONTENTS, REPORT, TABLES, Contents, PartOutcome
from pianoprint_workers.recipes.dataset import Dataset
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.study import PARTS
from pianoprint_workers.study.data import StudyData
from pianoprint_workers.study.options import StudyOptions

log = logging.getLogger(__name__)


def run_study(run: Run, options: StudyOptions, out: Path) -> Contents:
    """A part that `run.work` already holds, for the same corpus and options, is reported without running."""
    study = StudyData(run, Dataset.read(run, only=options.performers), options)
    asked = [part for part in PARTS if part in (options.parts or PARTS)]
    sections, stale = [], []
    for part in PARTS:
        path, basis = run.work / f"{part}.json", _basis(study, part)
        section = read_record(path, Section, what="part")
        if section and not _stands(section, basis if part in asked else None, study):
            stale.append(section)
            section = None
        if section is None and part in asked:

            def progress(done: float, part: str = part) -> None:
                run.report(0.1 + 0.88 * (asked.index(part) + done) / len(asked), f"Studying {part}")

            study.progress = progress
            write_record(path, section := _run_part(study, part, basis))
        if section:
            sections.append(section)

    run.report(0.98, "Writing the report")
    (out / TABLES).mkdir(parents=True, exist_ok=True)
    for table in (table for section in stale for table in section.files):
        (out / TABLES / Path(table.file).name).unlink(missing_ok=True)
    for table in (table for section in sections for table in section.files):
        replace_file(out / TABLES / Path(table.file).name, table.csv())
    replace_file(out / REPORT, _page(study, sections).encode())
    outcomes = [
        PartOutcome(part=s.part, tables=[t.file for t in s.files], skipped=s.skipped) for s in sections
    ]
    contents = Contents(parts=outcomes)
    replace_file(out / CONTENTS, contents.model_dump_json(indent=1).encode())
    return contents


def _basis(study: StudyData, part: str) -> str:
    model = {"domains": study.options.domain_model, "regions": study.options.roll_model}.get(part)
    if model is not None:
        with suppress(InputError):
            return f"{study.basis} {Registry(study.run.settings.home).folder(model).version}"
    return study.basis


def _stands(section: Section, asked_basis: str | None, study: StudyData) -> bool:
    """A part that is not asked for again keeps the model that it was run with."""
    if asked_basis is None:
        return section.basis.startswith(study.basis)
    return section.basis == asked_basis and not section.skipped


def _run_part(study: StudyData, part: str, basis: str) -> Section:
    study.progress(0)
    section = Section(part=part, title=PARTS[part], basis=basis)
    try:
        section.blocks = import_module(f"{__package__}.{part}").analyse(study)
    except InputError as error:
        section.skipped = str(error)
        log.info('Part "%s" was not run. %s', part, error)
    return section


def _page(study: StudyData, sections: list[Section]) -> str:
    options = study.options
    split = "The held-out recordings are the corpus's own validation and test splits."
    if not study.own_split:
        split = (
            "The corpus has no validation or test split, so about a fifth was held out by the seed, in whole "
            "albums where a performer has more than one."
        )
    return study_page(
        sections,
        headline=[
            ("Pianists", f"{len(study.performers):,}"),
            ("Recordings", f"{len(study.recordings):,}"),
            ("Held out", f"{len(study.held_out):,}"),
            ("Hours", f"{sum(r.notes.seconds for r in study.recordings) / 3600:,.1f}"),
            ("Iterations", f"{options.iterations:,}"),
        ],
        notes=[f"{split} Seed {options.seed}; corpus {study.sha256[:12]}. The paper uses 1,000 iterations."],
    )
