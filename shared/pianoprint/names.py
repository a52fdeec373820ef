"""Performers' names, matched however a person or a catalogue spells them."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from anyascii import anyascii

from pianoprint.errors import InputError

_ACCENT = re.compile("[\u0300-\u036f]")
# Only Latin letters (ø, ł, æ) are respelled: romanising Chinese would make different people namesakes.
_LATIN = re.compile("[\u00c0-\u02ff]")
_GENERATION = re.compile(r"(?<=[^\s,])[\s,]+(jr|sr|jnr|snr|ii|iii|iv)\b\.?(?=\s*(?:,|$))")
_LIFE_DATES = re.compile(r"[\s,(]\d{4}\s*[-\u2013]\s*(?:\d{4})?\)?\.?$")
# "Count Basie and His Orchestra" is one name, and "n/a" is not two.
_BETWEEN_NAMES = re.compile(
    r"[;|\r\n\t]|(?<!\bn)/|/(?!a\b)| (?:or|and|&|\+|with|feat\.?|featuring) (?!(?:his|her|their) )",
    re.IGNORECASE,
)
_AFTER_NAME = re.compile(
    r"(?:jr|sr|jnr|snr|ii|iii|iv)\.?|\(?\d{4} ?[-\u2013] ?(?:\d{4})?\)?\.?", re.IGNORECASE
)
_DATED_HEADING = re.compile(r"[^,\d]+,[^,\d]+, \d{4}-(?:\d{4})?\.?")  # a library's form for one person
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[\W_]+(?=\d)")
_ENSEMBLE = re.compile(
    r"(?:(?:and|&) (?:his|her|their) .*|\b(?:piano |jazz |big )?"
    r"(?:duo|tr[ií]o|(?:quart|quint|sext|sept|oct|non)et(?:te?)?"
    r"|orchestra|orchestre|orchester|(?<=\w )band|ensemble|group|combo|all[- ]?stars|messengers)\b)",
    re.IGNORECASE,
)
_UNKNOWN = (
    r"un(?:known|identified|attributed|credited|named)|not (?:known|identified)|anon(?:ymous|yme?)?"
    r"|none|null|n/?a|s\.n|n\.n|tb[cd]|unbekannt|inconnue?|desconocid[oa]|sconosciut[oa]|onbekend"
    r"|various|several|multiple|others?|et al|misc(?:ellaneous)?|v\.a|diverse?|verschiedene|varios|vari"
    r"|not (?:recorded|stated|given|listed|credited)|no (?:pianist|performer|name)s?|see notes?"
)
_ROLE = r"(?:piano|pianists?|performers?|artist[aeis]*|musicians?|players?|interpreten)"
_NOBODY = re.compile(
    rf"\W*(?:(?:{_ROLE}\W+)?(?:{_UNKNOWN})(?:(?: \w+)?\W+{_ROLE})?(?: ?\([^()]*\))?\W*|{_ROLE}\W*)?",
    re.IGNORECASE,
)
_INSTRUMENT = r"piano|pianist|performer|guitar|(?:double )?bass|drums|vocals?|violin|trumpet|saxophone"
_PLAYS = re.compile(rf"\s*[(\[](?:{_INSTRUMENT}|pf|dr|[pgb])\.?[)\]]|,\s*(?:{_INSTRUMENT})\b\.?", re.I)
_ENDS_IN_INITIAL = re.compile(r".* (?:[A-Z]\.)+")


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """The same text for every spelling of one name. It is for comparing, not for showing.

    >>> name_key("NEWBORN, Phineas, Jr.") == name_key("Phineas Newborn Jr")
    True
    """
    text = _ACCENT.sub("", unicodedata.normalize("NFKD", name).casefold())
    text = _LATIN.sub(lambda letter: anyascii(letter[0]).lower(), text).strip()
    generation = ""
    if match := _GENERATION.search(text):
        generation = match[1].replace("n", "")
        text = text[: match.start()] + text[match.end() :]
    surname, _, given = text.partition(",")
    spoken = _BETWEEN_DIGITS.sub("\0", f"{given} {surname}")
    kept = "".join(c for c in spoken if c == "\0" or unicodedata.category(c)[0] in "LMN")
    return (kept.replace("\0", "-") or text) + generation


def split_names(cell: str) -> list[str]:
    """The names in one cell. A comma parts names only where nothing else does, and never "Surname, Given".

    >>> split_names("Evans, Bill; Art Tatum"), split_names("Kenny Drew, Jr., Art Tatum")
    (['Evans, Bill', 'Art Tatum'], ['Kenny Drew, Jr.', 'Art Tatum'])
    """
    listed = [name for part in _BETWEEN_NAMES.split(cell) if (name := part.strip(" ,"))]
    if ";" in cell or "|" in cell:
        return listed
    names: list[str] = []
    for stretch in listed:
        if _DATED_HEADING.fullmatch(stretch):
            names.append(stretch)
            continue
        surname = False  # whether the last name still lacks its given name
        for place, part in enumerate(parts := [part.strip() for part in stretch.split(",") if part.strip()]):
            given_name = " " not in part or _ENDS_IN_INITIAL.fullmatch(part)
            last_word = given_name and all(map(_AFTER_NAME.fullmatch, parts[place + 1 :]))
            if place and _AFTER_NAME.fullmatch(part):
                names[-1] += f", {part}"
            elif surname or (place and last_word):
                names[-1] += f", {part}"
                surname = False
            else:
                names.append(part)
                surname = " " not in part
    return names


def is_placeholder(text: str) -> bool:
    """Whether the text stands in for a name: "Unknown", "Various artists", "n/a", "?", or nothing at all."""
    return _NOBODY.fullmatch(text) is not None


def names_in(label: str) -> list[str]:
    """The performers that a catalogue's label or a reviewer's text names, once each and as spelled there.

    >>> names_in("McCoy Tyner (piano); Arriale, Lynne; unknown"), names_in("Various artists")
    (['McCoy Tyner', 'Arriale, Lynne'], [])
    """
    if is_placeholder(label):
        return []
    found: dict[str, str] = {}
    for name in split_names(_PLAYS.sub("", label)):
        if not is_placeholder(name):
            found.setdefault(name_key(name), " ".join(name.split()))
    return list(found.values())


def is_ensemble(name: str) -> bool:
    return _ENSEMBLE.search(name) is not None


def player_of(name: str) -> str:
    """The leader that an ensemble is named after. Any other name comes back as it is.

    >>> player_of("The Toshiko Akiyoshi Trio"), player_of("Count Basie and His Orchestra")
    ('Toshiko Akiyoshi', 'Count Basie')
    """
    found = _ENSEMBLE.search(name)
    if not found:
        return name
    leader = name[: found.start()].strip() or name[found.end() :].strip()
    return re.sub(r"^the(?: |$)|['\u2019]s$", "", leader, flags=re.IGNORECASE) or name


def split_ending(name: str) -> tuple[str, str, str]:
    """The name itself, its "Jr." or the like, and its life dates.

    >>> split_ending("Newborn, Phineas, Jr., 1931-1989")
    ('Newborn, Phineas', 'Jr.', '1931-1989')
    """
    generation = dates = ""
    if (found := _LIFE_DATES.search(name)) and found.start():
        name, dates = name[: found.start()].rstrip(" ,"), found[0].strip(" ,().")
    if found := re.search(_GENERATION.pattern, name, re.IGNORECASE):
        name, generation = name[: found.start()] + name[found.end() :], found[0].strip(" ,")
    return name, generation, dates


def find_performers(asked: Sequence[str], performers: Sequence[str], *, model: str) -> list[int]:
    """The place in `performers` of each name asked for, once each, in the order asked.

    A catalogue's life dates may follow a name. "Jr." may not be left out: Kenny Drew is not his son.

    >>> find_performers(["evans, bill"], ["Art Tatum", "Bill Evans"], model="default")
    [1]
    """
    found = []
    for name in asked:
        place = find_performer(name, performers)
        if place is None:
            raise InputError(_unknown(name, performers, model), "unknown-performer")
        found.append(place)
    return list(dict.fromkeys(found))


def find_performer(name: str, performers: Sequence[str]) -> int | None:
    """The place of one name in `performers`, or None."""
    places = _index(tuple(performers))
    place = places.get(name_key(name))
    return places.get(name_key(_LIFE_DATES.sub("", name.strip()))) if place is None else place


@lru_cache(maxsize=32)
def _index(performers: tuple[str, ...]) -> dict[str, int]:
    return {name_key(performer): place for place, performer in enumerate(performers)}


def _unknown(name: str, performers: Sequence[str], model: str) -> str:
    shown = name if len(name) <= 100 else name[:100] + "…"
    places = _index(tuple(performers))
    key = name_key(shown)
    # A surname alone is the commonest slip, and too short for difflib to think it close.
    near = [known for known in places if len(key) >= 3 and key in known][:3]
    near = near or difflib.get_close_matches(key, places, n=1, cutoff=0.7)
    advice = f"`pianoprint models show {model}` lists its performers."
    if near:
        advice = "Did you mean " + " or ".join(f'"{performers[places[known]]}"' for known in near) + "?"
    return f'No performer "{shown}" in model "{model}". {advice}'
