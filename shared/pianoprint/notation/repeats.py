"""The order in which written bars are played: repeats, endings, D.C., D.S. and codas."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pianoprint.errors import LimitError

MAX_BARS = 10_000  # as played


@dataclass(slots=True)
class Marks:
    """The signs on one bar. `start_repeat`, `endings`, `segno` and `coda` act before it, the rest after."""

    start_repeat: bool = False
    end_repeat: bool = False
    times: int = 2  # how often the passage that `end_repeat` closes is played in all
    endings: tuple[int, ...] = ()  # on the first bar of an ending, or on all of its bars
    closes: bool = False  # an ending stops here: its bracket does, or a double bar follows
    segno: bool = False
    coda: bool = False  # the coda begins here
    to_coda: bool = False
    fine: bool = False
    jump: Literal["dc", "ds"] | None = None
    jump_ending: int | None = None  # the 2 of "D.C. al 2nd ending"


@dataclass(slots=True)
class _Endings:
    """The endings of one repeated passage."""

    starts: dict[int, int] = field(default_factory=dict)  # the first bar of each, by its number
    after: int | None = None  # the bar after the last repeat sign among them
    last: int | None = None  # the last bar of the one that leads on, with no repeat sign
    way_out: int | None = None  # the number of the one that holds a Fine or a To Coda


def too_long(max_bars: int = MAX_BARS) -> LimitError:
    return LimitError(
        f"this is longer than {max_bars:,} bars with its repeats played. Shorten it or split it.",
        "too-many-bars",
    )


def unfold(marks: Sequence[Marks], *, max_bars: int = MAX_BARS) -> list[int]:
    """The indexes of the bars as played.

    After a D.C. or D.S. no repeat is taken until the coda, and the last ending is played.
    """
    if len(marks) > max_bars:
        raise too_long(max_bars)
    endings = _endings(marks)
    played: list[int] = []
    jumped_from: set[int] = set()
    jump: Marks | None = None  # the D.C. or D.S. being followed
    group: _Endings | None = None  # set while an ending is being played
    at, start, turn = 0, 0, 1
    while at < len(marks):
        if marks[at].start_repeat and at != start:
            start, turn, group = at, 1, None
        if at in endings:
            group = endings[at]
            wanted = (jump.jump_ending or group.way_out or max(group.starts)) if jump else turn
            if jump and max(group.starts) == 1 and not group.way_out:
                wanted = 2
            target = group.starts.get(wanted, group.after)
            if target is not None and target > at:
                at = target
                if wanted not in group.starts:
                    start, turn, group = at, 1, None
                    continue
        bar = marks[at]
        played.append(at)
        if len(played) > max_bars:
            raise too_long(max_bars)
        if jump and bar.fine:
            break
        if jump and bar.to_coda and (coda := _next_coda(marks, at)) is not None:
            at, start, turn, jump, group = coda, coda, 1, None, None
            continue
        if bar.end_repeat and not jump:
            if turn < bar.times or (group and turn + 1 in group.starts and turn in group.starts):
                at, turn, group = start, turn + 1, None
                continue
            start, turn, group = at + 1, 1, None
        if bar.jump and at not in jumped_from:
            jumped_from.add(at)
            signs = (index for index in range(at, -1, -1) if marks[index].segno)
            at = next(signs, 0) if bar.jump == "ds" else 0
            start, turn, jump, group = at, 1, bar, None
            continue
        if group and at == group.last:
            # The second half of a dance often has no opening sign, and then goes back to after the last
            # ending.
            start, turn, group = at + 1, 1, None
        if bar is jump:
            jump, start, turn = None, at + 1, 1
        at += 1
    return played


def _next_coda(marks: Sequence[Marks], at: int) -> int | None:
    return next((index for index in range(at + 1, len(marks)) if marks[index].coda), None)


def _endings(marks: Sequence[Marks]) -> dict[int, _Endings]:
    """For the first bar of each ending, all the endings of its passage."""
    found: dict[int, _Endings] = {}
    group, current = _Endings(), 0
    for index, bar in enumerate(marks):
        before = marks[index - 1] if index else Marks()
        if bar.start_repeat:
            current = 0
        if bar.endings and (bar.endings != before.endings or before.end_repeat):
            if any(number in group.starts for number in bar.endings):
                group = _Endings()
            group.last = None
            group.starts |= dict.fromkeys(bar.endings, index)
            found[index], current = group, max(bar.endings)
        if current and bar.end_repeat:
            group.after = index + 1
            if bar.fine or bar.to_coda:
                group.way_out = current
            current = 0
        elif current and bar.closes and group.last is None and group.after is not None:
            group.last = index
    return found
