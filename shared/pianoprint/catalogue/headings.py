"""Names and titles as a library files them."""

import re
from typing import NamedTuple

from pianoprint.names import is_ensemble, name_key, split_ending

_GIVEN = r"[A-Z\u00c0-\u024f][^\s,\d]*"
# Initials, a nickname, and the second halves of double given names that are hardly ever surnames.
_MIDDLE = r"""(?:[A-Z]\.)+|[A-Z]|["'\u201c(].+["'\u201d)]|Lou|Anne?|Jo|Sue|Mae|Beth|Ellen|Louise"""
_PLAIN_NAME = re.compile(rf"({_GIVEN}(?: (?:{_MIDDLE}))*) ([A-Z\u00c0-\u024f][^\s,\d.()?]+)")
# A name that begins with one of these is a surname alone, a title or a phrase.
_NOT_GIVEN = re.compile(
    r"(?:van|von|de|del|della|di|da|du|la|le|mac|st|the|dr|mrs?|ms|miss"
    r"|sir|dame|lady|lord|prof|professor|possibly|probably|perhaps)\.? ",
    re.IGNORECASE,
)
# Musicians are cited by these alone, and nothing in their form tells them from a given name and a surname.
_DOUBLE_SURNAMES = frozenset(
    map(
        name_key,
        (
            *("Vaughan Williams", "Lloyd Webber", "Maxwell Davies", "Sterndale Bennett", "Walford Davies"),
            *("Coleridge Taylor", "Mendelssohn Bartholdy", "Benedetti Michelangeli", "Castelnuovo Tedesco"),
            *("Saint Saëns", "Villa Lobos", "Rimsky Korsakov", "Bloomfield Zeisler", "Crawford Seeger"),
            *("Hardin Armstrong", "Ørsted Pedersen"),
        ),
    )
)
_ARTICLE = re.compile(r"\W*(?:(?:the|an?|les?|la|el|los|las|il|der|das|une) |l['\u2019])\W*(?=\w)", re.I)
_NO_ARTICLE = re.compile(
    r"\W*(?:a (?:minor|major|flat|sharp|la|to|is|and|&|cappella)\b|an (?:die|den|der|das)\b"
    r"|los angeles|las vegas|el paso|el salvador|la paz|la jolla|le havre|la la\b)",
    re.IGNORECASE,
)


class Heading(NamedTuple):
    name: str
    generation: str = ""
    dates: str = ""
    ensemble: bool = False

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.name, self.generation, self.dates)))

    @property
    def surname_first(self) -> bool:
        return not self.ensemble and "," in self.name


def heading(name: str) -> Heading:
    """Surname first where it is plain which word that is. Any other name stays in the order given.

    >>> [str(heading(name)) for name in ("Phineas Newborn Jr.", "Ralph Vaughan Williams", "Bill Evans Trio")]
    ['Newborn, Phineas, Jr.', 'Ralph Vaughan Williams', 'Bill Evans Trio']
    """
    name = " ".join(name.split())
    if is_ensemble(name):
        return Heading(name, ensemble=True)
    name, generation, dates = split_ending(name)
    surname_alone = _NOT_GIVEN.match(name) or name_key(name) in _DOUBLE_SURNAMES
    if (plain := _PLAIN_NAME.fullmatch(name)) and not surname_alone:
        name = f"{plain[2]}, {plain[1]}"
    return Heading(name, generation, dates)


def non_filing(title: str) -> int:
    """How many characters to pass over in sorting: an article, with the marks before and after it.

    >>> non_filing("The Man I Love"), non_filing("A Minor Blues"), non_filing("'Round Midnight")
    (4, 0, 0)
    """
    article = None if _NO_ARTICLE.match(title) else _ARTICLE.match(title)
    return article.end() if article and article.end() <= 9 else 0  # the indicator is one digit
