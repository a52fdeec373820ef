"""What `make bench` measures. Each row is run at its size, and at ten times that size.

The rows of a part run in order, so one may use a job or a model that an earlier one made.
"""

from typing import NamedTuple

from benchmarks import calls
from benchmarks.inputs import ARCHIVE, BOOK, CORPUS, RECORDS, TAKE, TAKES, TAPE, Input
from benchmarks.interfaces import Call, Command, Interface, Job, Request
from pianoprint.catalogue.exports import FORMATS


class Row(NamedTuple):
    what: str
    input: Input
    size: int
    through: Interface


def rows(what: str, input: Input, size: int, *interfaces: Interface) -> list[Row]:
    return [Row(what, input, size, interface) for interface in interfaces]


def uncached(route: str, model: str = "") -> Request:
    return Request("POST", f"{route}?end={{fresh}}{model and f'&model={model}'}")


def training(recipe: str, **options: int) -> Job:
    return Job("training-jobs", {"name": recipe + "-bench", "recipe": recipe, "options": options})


HOUR = 60
PARTS = {
    "recordings": [
        *rows("cached answer", TAPE, 4, Request("POST", "attributions", cached=True)),
        *rows("`default`", TAPE, 4, uncached("attributions"), Call(calls.attribute)),
        *rows("`default`", TAPE, 4, Command("attribute {path}", rounds=3)),
        *rows(
            "explanation", TAPE, 4, uncached("explanations"), Call(calls.explain), Command("explain {path}")
        ),
        *rows("`default`", TAPE, HOUR, uncached("attributions"), Command("attribute {path}")),
        *rows("explanation", TAPE, HOUR, uncached("explanations")),
        *rows("cleanup", TAPE, HOUR, uncached("cleanups"), Call(calls.clean_up)),
        *rows("features", TAPE, HOUR, uncached("features"), Call(calls.find_features)),
        *rows("`bag-of-features`", TAPE, HOUR, uncached("attributions", "bag-of-features")),
        *rows("`multi-input`", TAPE, 4, uncached("attributions", "multi-input")),
        *rows("`resnet`", TAPE, 4, uncached("attributions", "resnet")),
    ],
    "batches": [
        *rows("batch", ARCHIVE, 20, Job("batches")),
        *rows("export as `csv`", ARCHIVE, 20, Request("GET", "batches/{job}/results?format=csv")),
        *rows("adding to MARC", RECORDS, 20, Request("POST", "batches/{job}/results")),
        *rows("batch", ARCHIVE, 20, Command("batches run {path}")),
        *rows("export as `csv`", ARCHIVE, 20, Command("batches export {job}")),
        *rows("attributing a zip", ARCHIVE, 20, Call(calls.attribute_all)),
        *(Row(f"export as `{f}`", RECORDS, 1000, Call(calls.export_rows, {"format": f})) for f in FORMATS),
        *rows("adding to MARC", RECORDS, 1000, Call(calls.add_to_marc)),
    ],
    "training": [
        *rows(
            "corpus import", CORPUS, 20, Request("PUT", "corpora/c"), Command("corpora add {path} --name c")
        ),
        *rows("`quick`", CORPUS, 8, training("quick"), Command("train {path} --name quick")),
        *rows("enrolment", CORPUS, 8, training("enrol"), Command("enrol {path} --name wider")),
        *rows("evaluation", CORPUS, 8, Command("evaluate {path} --model quick")),
        *rows("study", CORPUS, 8, Job("studies", {"iterations": 10})),
        *rows("study", CORPUS, 8, Command("study {path} --out {path}.study --iterations 10")),
    ],
    "charts": [
        *rows("analysis", BOOK, 10, Request("POST", "charts/analyses"), Call(calls.analyse_charts)),
        *rows("analysis", BOOK, 10, Command("charts analyse {path}")),
        *rows("corpus import", BOOK, 100, Command("corpora add {path} --name book")),
    ],
    "continuo": [
        *rows("alignment", TAKE, 300, Request("POST", "continuo/alignments"), Call(calls.align)),
        *rows("alignment", TAKE, 300, Command("continuo align {score} {path}")),
        *rows("training", TAKES, 24, training("continuo")),
        *rows("training", TAKES, 24, Command("train {path} --recipe continuo --name players")),
        *rows("naming the player", TAKE, 300, Request("POST", "continuo/attributions?model=continuo-bench")),
        *rows("naming the player", TAKE, 300, Call(calls.name_player, {"model": "players"})),
        *rows("naming the player", TAKE, 300, Command("continuo attribute {score} {path} --model players")),
    ],
}
