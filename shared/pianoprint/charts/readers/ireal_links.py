"""The songs in iReal Pro links, wherever those stand: alone, in a message or in the HTML export.

An `irealb://` song is `title=composer==feel=key=transposition=music=backing=tempo=choruses`, with
its music scrambled, and `===` between songs. The older `irealbook://` song is
`title=composer=feel=key=n=music`. Neither escapes "=", so fields are counted outwards from the music.
"""

import html
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from pianoprint.errors import LimitError

LINK = re.compile(r"irealb(?P<old>ook)?(?:://|%3A%2F%2F)", re.IGNORECASE)

_SCRAMBLED = "1r34LbKcu7"
_BLOCK = 50
_MAX_FIELDS = 500_000  # of one link: twice what the most songs that are read would have
_PIECE = 2**16  # characters
# In each block these places change with their mirror images.
_MIRRORED = {*range(5), *range(10, 24), *range(26, 40), *range(45, 50)}
_unscramble_block = itemgetter(*(_BLOCK - 1 - at if at in _MIRRORED else at for at in range(_BLOCK)))

_HREF = re.compile(r"""href\s*=\s*(["'])\s*\Z""", re.IGNORECASE)
_ENCODED = re.compile(r"%(?:20|25|3D|7C)", re.IGNORECASE)
# Mail programs break a long link into lines. A word on a line of its own is the sender's name.
_ENCODED_LINK = re.compile(
    r'[^\s"]*(?:[ \t]*[\r\n]\s*(?![A-Za-z]{2,}[,.!]?(?!\S))[^\s"]+(?=[ \t]*(?:[\r\n"]|\Z)))*+'
)
_PLAIN_LINK = re.compile(r"[^\r\n]*(?:\r?\n(?=[^\r\n]*[|=])[^\r\n]*)*+")
_SETTINGS = re.compile(r"=[^=]*=\d*=\d*(?:===|[^=]*\Z)|===")
_OLD_KEY = re.compile(r"[A-G][b#]?[-m]?|n?|\d+")
_BAR_LINE = re.compile(r"[|\[\]{}]")


class Song(NamedTuple):
    title: str
    composer: str = ""
    feel: str = ""
    key: str = ""
    music: str | None = None  # None where the link is damaged or cut short


def songs_in(text: str) -> Iterator[Song]:
    """Every song of every link in the text, in order."""
    link = LINK.search(text)
    while link:
        following = LINK.search(text, link.end())
        rest = text[link.end() : following.start() if following else None]
        payload = _payload(rest, before=text[max(0, link.start() - 20) : link.start()])
        if payload.count("=") > _MAX_FIELDS:
            raise LimitError(f"this link has more than {_MAX_FIELDS:,} fields. Split it.", "too-many-charts")
        if _SCRAMBLED in payload:
            yield from _scrambled_songs(payload, header=4 if link["old"] else 5)
        else:
            yield from _plain_songs(payload)
        link = following


def _payload(rest: str, *, before: str) -> str:
    if href := _HREF.search(before):
        link = "".join(map(html.unescape, _pieces(rest.partition(href[1])[0], "&")))
    else:
        run = _ENCODED_LINK.match(rest)
        extent = run if run and _ENCODED.search(run[0]) else _PLAIN_LINK.match(rest)
        link = extent[0] if extent else ""
        if extent is run:
            link = "".join("".join(piece.split()) for piece in _pieces(link, ""))
    payload = _unquoted(link.replace("\r", "").replace("\n", ""))
    # A link that went through a redirect is encoded twice.
    return _unquoted(payload) if "%20" in payload and " " not in payload else payload


def _unquoted(text: str) -> str:
    return b"".join(map(unquote_to_bytes, _pieces(text, "%"))).decode(errors="replace")


def _pieces(text: str, before: str) -> Iterator[str]:
    """Cut ahead of that sign. Decoded whole, a text of short escapes takes fifty times its size."""
    start = 0
    while (end := text.find(before, start + _PIECE)) >= 0:
        yield text[start:end]
        start = end
    yield text[start:]


def _scrambled_songs(payload: str, *, header: int) -> Iterator[Song]:
    first, *pieces = payload.split("=" + _SCRAMBLED)
    title, *fields = first.rsplit("=", header)
    for number, piece in enumerate(pieces, 1):
        body, *next_fields = piece.rsplit("=", header) if number < len(pieces) else [piece]
        # Songs without music have run into the title of the one after them.
        *damaged, title = re.split("={3,}", title)
        yield from _damaged(damaged)
        settings = _SETTINGS.search(body)
        music = _unscramble(body[: settings.start()] if settings else body)
        whole = len(fields) == header and (settings or music.rstrip().endswith(("Z", "]", "}")))
        yield Song(title, fields[0], fields[-3], fields[-2], music) if whole else Song(title)
        title, fields = body[settings.end() :] if settings else "", next_fields
    if title.count("=") >= header - 1:  # no playlist's name, but the start of another song
        yield from _damaged([title])
    elif not pieces:
        yield Song(title.partition("=")[0])


def _damaged(records: list[str]) -> Iterator[Song]:
    return (Song(record.partition("=")[0]) for record in records if "=" in record.strip("=0123456789"))


def _unscramble(music: str) -> str:
    # The last block stays as it is unless two characters or more follow it.
    end = max(0, len(music) - 2) // _BLOCK * _BLOCK
    blocks = ("".join(_unscramble_block(music[at : at + _BLOCK])) for at in range(0, end, _BLOCK))
    plain = "".join(blocks) + music[end:]
    return plain.replace("XyQ", "   ").replace("LZ", " |").replace("Kcl", "| x")


def _plain_songs(payload: str) -> Iterator[Song]:
    fields = payload.split("=")
    start = 0
    at = 5
    while at < len(fields):
        composer, feel, key, flag, music = fields[at - 4 : at + 1]
        is_music = "n" in (key, flag) or _BAR_LINE.search(music)
        if not (is_music and _OLD_KEY.fullmatch(flag.strip()) and (key != "n" or flag)):
            at += 1
            continue
        title = "=".join(fields[start : at - 4]).strip("=")
        while music.rfind("<") > music.rfind(">") and ">" in "".join(fields[at + 1 : at + 2]):
            at += 1  # an "=" in a comment
            music += "=" + fields[at]
        yield Song(title, composer, feel, flag if key == "n" else key, music)
        start, at = at + 1, at + 6
    left = "=".join(fields[start:]).strip("=")
    if start == 0 or left.count("=") > 2:
        yield Song(left.partition("=")[0])
