"""Which models may answer `high`: those whose card shows that it means what it does for every other."""

from pianoprint.models.manifest import Card, Figure, Manifest

PRECISION = 0.99  # the least share of `high` answers that are right
STRANGERS = 0.05  # the greatest share of strangers' recordings that get `high`
FEWEST_TRIED = 100  # answers, and strangers' recordings: fewer cannot show one error in a hundred
UNPROVEN_CERTAINTY = 0.89  # just under the least that `high` ever needs

# The evidence is read from the card, which models of every release have. These are its words.
PRECISION_FIGURE = "Precision of high, "
STRANGERS_FIGURE = "Share given high, strangers"
IMITATED = "No real stranger was tried."


def lacking(card: Card) -> str | None:
    """What keeps a model from answering `high`, as a clause, or None if nothing does."""
    answers = [figure for figure in card.figures if figure.name.startswith(PRECISION_FIGURE)]
    strangers = [figure for figure in card.figures if figure.name.startswith(STRANGERS_FIGURE)]
    if any(limit.startswith(IMITATED) for limit in card.limits):
        strangers = [figure for figure in strangers if figure.name != STRANGERS_FIGURE]
    if any(figure.value > STRANGERS for figure in strangers):
        return f"in tests, over {STRANGERS:.0%} of recordings by players whom it does not know would get it"
    if any(figure.value < PRECISION for figure in answers):
        return f"in tests, under {PRECISION:.0%} of such answers were right"
    if (tried := _count(strangers)) < FEWEST_TRIED:
        return (
            f"it was tested on {tried} recordings by players whom it does not know, of {FEWEST_TRIED} needed"
        )
    if (tried := _count(answers)) < FEWEST_TRIED:
        return (
            f"{tried} such answers were tested on recordings that it had not heard, of {FEWEST_TRIED} needed"
        )
    return None


def proven_performers(manifest: Manifest) -> int:
    """How many of the model's performers, counted from the first, may be named with `high`."""
    return manifest.proven if lacking(manifest.card) else len(manifest.performers)


def withheld(manifest: Manifest) -> list[str]:
    """A sentence on why the model does not give `high`, or none if it does."""
    if manifest.family != "performers" or not (lack := lacking(manifest.card)):
        return []
    whom = " to an enrolled performer" if manifest.proven else ""
    return [f"This model never gives high confidence{whom}: {lack}."]


def _count(figures: list[Figure]) -> int:
    return sum(figure.count for figure in figures)
