"""The names of the families. Each takes another sort of input, so none can stand in for another."""

from typing import Literal

from pianoprint.errors import InputError

Family = Literal["performers", "charts", "continuo"]
FAMILIES: dict[Family, str] = {
    "performers": "performers' recordings",
    "charts": "chord charts",
    "continuo": "continuo takes",
}


def family_of_kind(kind: str) -> Family:
    """Models of performers have many kinds. Any other family has one, named after it."""
    return next((family for family in FAMILIES if family == kind), "performers")


def check_family(what: str, found: Family, wanted: Family, advice: str) -> None:
    if found != wanted:
        message = f"{what} is for {FAMILIES[found]}, not {FAMILIES[wanted]}. {advice}"
        raise InputError(message, "wrong-family")


def check_corpus_family(name: str, found: Family, wanted: Family, advice: str) -> None:
    """Continuo takes are also recordings by known performers."""
    if (found, wanted) != ("continuo", "performers"):
        check_family(f'Corpus "{name}"', found, wanted, advice)


def check_model_family(name: str, found: Family, wanted: Family) -> None:
    advice = f'Choose a model that `pianoprint models` or /v1/models lists with the family "{wanted}".'
    check_family(f'Model "{name}"', found, wanted, advice)
