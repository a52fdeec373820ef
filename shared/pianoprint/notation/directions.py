"""Directions about the order of bars: those in words, such as "D.S. al Coda", and those left unsaid."""

import re
from collections.abc import Sequence

from pianoprint.notation.repeats import MAX_BARS, Marks, too_long, unfold

_JUMP = re.compile(r"\b(?:(?P<dc>d\.? ?c\b|da capo)|d\.? ?s\b|dal segno)")
_ENDING = re.compile(r"\bal? (\d|first|second|third)(?:st|nd|rd|th|\.)? ?end")
_ORDINALS = {"first": "1", "second": "2", "third": "3"}
_TIMES = re.compile(r"(?:(?:play|repeat) )?(?:([1-9]\d?) ?(?:[x\u00d7]'?s?|times)|[x\u00d7] ?([1-9]\d?))")


def mark_direction(words: str, marks: Marks) -> None:
    """Set on `marks` what the words ask for. Most words ask for nothing."""
    text = " ".join(words[:200].lower().split()).strip("(). ")
    if jump := _JUMP.search(text):
        marks.jump = "dc" if jump["dc"] else "ds"
        if ending := _ENDING.search(text):
            marks.jump_ending = int(_ORDINALS.get(ending[1], ending[1]))
    elif text == "fine":
        marks.fine = True
    elif text.startswith(("to coda", "al coda")):
        marks.to_coda = True
    elif times := _TIMES.fullmatch(text):
        marks.times = int(times[1] or times[2])


def whole_order(marks: Sequence[Marks]) -> list[int]:
    """Like `unfold`, for a lead sheet, which leaves it unsaid that the tune is played more than once.

    A coda that no D.C. or D.S. leads to is taken in a second chorus, as the iRb corpus has it.
    Whatever stands after the end, such as the changes for solos, follows the tune.
    """
    if len(marks) > MAX_BARS:
        raise too_long()
    coda = next((index for index, bar in enumerate(marks) if bar.coda), 0)
    if not any(bar.jump for bar in marks) and any(bar.to_coda for bar in marks[:coda]):
        chorus = unfold(marks[:coda])
        leaving = max((at for at, index in enumerate(chorus, 1) if marks[index].to_coda), default=0)
        order = chorus + chorus[:leaving]
    else:
        order = unfold(marks)
        coda = max(order, default=-1) + 1
    order += [coda + index for index in unfold(marks[coda:])]
    if len(order) > MAX_BARS:
        raise too_long()
    return order
