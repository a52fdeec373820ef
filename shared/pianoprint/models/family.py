"""The families of model and corpus. Each hears another sort of input, so none can stand in for another."""

from importlib import import_module
from typing import Any, Literal, NamedTuple

from pianoprint.errors import InputError

Family = Literal["performers", "charts", "continuo"]


class _Traits(NamedTuple):
    subject: str
    model: tuple[str, str]  # the module and class that run one


FAMILIES: dict[Family, _Traits] = {
    "performers": _Traits("performers' recordings", ("pianoprint.attribution.model", "PerformerModel")),
    "charts": _Traits("chord charts", ("pianoprint.charts.model", "ChartModel")),
    "continuo": _Traits("continuo takes", ("pianoprint.continuo.model", "PlayerModel")),
}


def family_of_kind(kind: str) -> Family:
    """Models of performers have many kinds. Any other family has one, named after it."""
    return next((family for family in FAMILIES if family == kind), "performers")


def family_of_class(runner: type) -> Family:
    place = (runner.__module__, runner.__name__)
    return next(family for family, traits in FAMILIES.items() if traits.model == place)


def start_model(family: Family, name: str, folder: object, *, threads: int) -> Any:
    """One chart or take is too little work to share out, so `threads` is only for recordings."""
    module, runner = FAMILIES[family].model
    options = {"threads": threads} if family == "performers" else {}
    return getattr(import_module(module), runner)(name, folder, **options)


def check_family(what: str, found: Family, wanted: Family, advice: str) -> None:
    if found != wanted:
        message = f"{what} is for {FAMILIES[found].subject}, not {FAMILIES[wanted].subject}. {advice}"
        raise InputError(message, "wrong-family")


def check_corpus_family(name: str, found: Family, wanted: Family, advice: str) -> None:
    """Continuo takes are also recordings by known performers."""
    if (found, wanted) != ("continuo", "performers"):
        check_family(f'Corpus "{name}"', found, wanted, advice)


def check_model_family(name: str, found: Family, wanted: Family) -> None:
    advice = f'Choose a model that `pianoprint models` or /v1/models lists with the family "{wanted}".'
    check_family(f'Model "{name}"', found, wanted, advice)
