"""iReal Pro's links, playlists and HTML export."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pianoprint.charts.chart import Chart, Chord
from pianoprint.charts.chords import pitch_class
from pianoprint.charts.keys import parse_key
from pianoprint.charts.readers import bars
from pianoprint.charts.readers.bars import WrittenBar
from pianoprint.charts.readers.ireal_cells import Written, onsets, written_bars
from pianoprint.charts.readers.ireal_links import Song, songs_in
from pianoprint.errors import InputError
from pianoprint.notation.directions import mark_direction, whole_order
from pianoprint.notation.repeats import Marks

_CLOSING = ("]", "}", "Z")
_JUMP_REACH = 4  # bars: the words are long, so they begin ahead of the double bar where they act
_INVISIBLE_ROOT = re.compile(r"W[^/]*(?:/([A-G][b#]?))?")
_SORTED_TITLE = re.compile(r"(.+), (The|A|An)")


def read(text: str, *, source: str) -> Iterator[Chart | InputError]:
    """One chart, or its error, for each song of each link in the text."""
    for song in songs_in(text):
        # The app files a title under its second word and a composer under the surname.
        title = song.title.strip() or bars.title_from(source)
        if filed := _SORTED_TITLE.fullmatch(title):
            title = f"{filed[2]} {filed[1]}"
        try:
            yield _chart(song, title)
        except InputError as error:
            yield bars.named(error, title)


def _chart(song: Song, title: str) -> Chart:
    if song.music is None:
        message = "this iReal Pro link is damaged or cut short. Share the song again and copy all of it."
        raise InputError(message, "bad-chart")
    page = written_bars(song.music)
    warnings: list[str] = []
    played = bars.play(_chords(page, warnings), whole_order(_marks(page)))
    names = song.composer[:200].split()
    return Chart(
        title,
        played,
        composer=" ".join(reversed(names) if len(names) == 2 and names[0] != "The" else names) or None,
        key=parse_key(song.key),
        feel=song.feel.strip() or None,
        warnings=tuple(warnings),
    )


def _chords(page: list[Written], warnings: list[str]) -> list[WrittenBar]:
    written: list[WrittenBar] = []
    metre = (4, 4)
    last: Chord | None = None
    second_of_two = False
    for index, bar in enumerate(page):
        metre = bar.metre or metre
        symbols = [symbol for _, symbol in bar.symbols]
        back = 2 if "r" in symbols or (second_of_two and not symbols) else 1 if "x" in symbols else 0
        second_of_two = "r" in symbols
        chords: list[tuple[float, Chord | None]] = []
        if back and index:
            # After a first ending, the bar to repeat is the one before that ending.
            before = _before_endings(page, index) if (bar.ending or 0) > 1 else index
            chords = [
                pair for pair in written[max(0, before - back)].chords if pair[0] < bars.quarters(metre)
            ]
        places = onsets([cell for cell, _ in bar.symbols], bar.cells, metre)
        for at, symbol in zip(places, symbols, strict=True):
            if symbol in ("p", "x", "r"):
                continue
            if symbol == "n":
                chord = None
            elif invisible := _INVISIBLE_ROOT.fullmatch(symbol):
                if not (last and invisible[1]):
                    continue
                bass = pitch_class(invisible[1])
                chord = replace(last, bass=None if bass == last.root else bass)
            else:
                chord = bars.chord_or_warning(_plain(symbol), index + 1, warnings, written=symbol)
            last = chord or last
            if back:
                chords = [pair for pair in chords if pair[0] < at]
            # A lone chord is often set in the middle of its bar, and N.C. always is.
            chords.append((0.0 if len(symbols) == 1 else round(at, 3), chord))
        written.append(WrittenBar(chords, metre, bar.section))
    return written


def _plain(symbol: str) -> str:
    """A quality that the app does not offer stands between stars."""
    root, _, custom = symbol.partition("*")
    return f"{root} {custom.replace('*', '')}" if custom.startswith(("b", "#")) else symbol.replace("*", "")


def _before_endings(page: list[Written], index: int) -> int:
    return next((at for at in range(index, max(0, index - 64), -1) if page[at].ending == 1), index)


def _marks(page: list[Written]) -> list[Marks]:
    marks = [
        Marks(
            start_repeat=bar.opening == "{",
            end_repeat=bar.closing == "}",
            endings=(bar.ending,) if bar.ending else (),
            closes=_ends_passage(page, index),
            segno=bar.segno,
        )
        for index, bar in enumerate(page)
    ]
    # One sign marks both the way to the coda and the coda itself.
    signs = [index for index, bar in enumerate(page) if bar.coda]
    for index in signs[:-1]:
        marks[index].to_coda = True
    if signs:
        marks[signs[-1]].coda = True
    times = 2
    for index, (bar, mark) in enumerate(zip(page, marks, strict=True)):
        times = 2 if mark.start_repeat else times
        for comment in bar.comments:
            said = Marks(times=times)
            mark_direction(comment, said)
            times, mark.fine = said.times, mark.fine or said.fine
            if said.jump:
                reach = range(index, min(index + _JUMP_REACH, len(page)))
                end = next((at for at in reach if _ends_passage(page, at)), index)
                marks[end].jump, marks[end].jump_ending = said.jump, said.jump_ending
        if mark.end_repeat:
            mark.times, times = times, 2
    if not any(mark.fine for mark in marks):
        _stop_after_ending(page, marks)
    return marks


def _stop_after_ending(page: list[Written], marks: list[Marks]) -> None:
    """With no Fine, "D.C. al 2nd ending" stops where that ending does."""
    jump = next((index for index, mark in enumerate(marks) if mark.jump_ending), 0)
    start = next((at for at in range(jump) if page[at].ending == marks[jump].jump_ending), jump)
    end = next((at for at in range(start, jump) if _ends_passage(page, at)), None)
    if end is not None and not any(mark.to_coda for mark in marks):
        marks[end].fine = True


def _ends_passage(page: list[Written], index: int) -> bool:
    if page[index].closing in _CLOSING or index + 1 == len(page):
        return True
    after = page[index + 1]
    return bool(after.opening in ("[", "{") or after.ending or after.coda or after.section)
