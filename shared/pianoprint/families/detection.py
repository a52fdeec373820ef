"""Which family a corpus on disk belongs to, and the import that suits it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pianoprint.corpus.importing import import_corpus
from pianoprint.corpus.report import ImportReport
from pianoprint.corpus.trees import open_tree
from pianoprint.errors import InputError
from pianoprint.io.files import is_midi
from pianoprint.limits import Limits
from pianoprint.models.family import Family


def family_at(path: Path, *, limits: Limits) -> Family:
    """Continuo, where takes lie beside their scores; charts, where one can be read and there is no MIDI."""
    if path.is_dir() or path.suffix.lower() == ".zip":
        from pianoprint.continuo.storing import holds_takes

        if holds_takes(path, limits=limits):
            return "continuo"
        with suppress(InputError, OSError), open_tree(path, limits) as tree:  # the import says what is wrong
            if tree.midi:
                return "performers"
    elif is_midi(path.name) or path.suffix.lower() in (".csv", ".tsv"):
        return "performers"
    from pianoprint.charts.corpus import holds_charts

    return "charts" if holds_charts(path, limits=limits) else "performers"


def report_on(
    path: Path, family: Family | None, *, limits: Limits, progress: Callable[[int, int], object]
) -> ImportReport:
    found = family or family_at(path, limits=limits)
    if found == "continuo":
        from pianoprint.continuo.storing import report_on_takes

        report = report_on_takes(path, limits=limits, progress=progress)
        if family or report.recordings > len(report.unreadable):
            return report
        with suppress(InputError):  # the files that were named like scores may be something else
            if (other := import_corpus(path, limits=limits, progress=progress).report).recordings:
                other.warnings += [
                    f"Not read as a continuo take: {f.file}: {f.error}" for f in report.unreadable[:3]
                ]
                return other
        return report
    if found == "charts":
        from pianoprint.charts.corpus import read_chart_corpus

        return read_chart_corpus(path, limits=limits).report()
    return import_corpus(path, limits=limits, progress=progress).report
