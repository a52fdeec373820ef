"""The lines of a typed chart that hold its music: `[A] |: Dm7 G7 | C / / A7 :| x3`."""

import re
from dataclasses import dataclass, field

from pianoprint.charts.chords import is_chord
from pianoprint.charts.readers import bars
from pianoprint.charts.readers.bars import WrittenBar
from pianoprint.notation.repeats import MAX_BARS, Marks, too_long

_SIGN = re.compile(
    r"""(?P<line>:\ ?\|+\]?(?:\ ?:)?|::|\[?\|+\]?(?:\ ?:)?)
    |(?P<jump>(?i:[(\[]?(?:d\.\ ?[cs]\b\.?|(?-i:D[CS])\b|d[cs](?=\ al\b)|da\ capo|dal\ segno)
        (?:\ al\ (?:coda|fine|\d\w*\.?(?:\ end(?:ing|\.)?)?))?[)\]]?))
    |(?P<to_coda>(?i:[(\[]?(?:to|al)\ coda\b[)\]]?(?:\ ?[𝄌⊕])?))
    |(?P<fine>(?i:[(\[]?fine\b[.)\]]?))
    |(?P<segno>(?i:[(\[]?(?:segno\b:?|[𝄋$§])[)\]]?))
    |(?P<coda>[𝄌⊕])
    |(?P<times>(?i:[(\[]?(?:(?:play|repeat)\ )?(?:[x\u00d7]\ ?\d{1,6}|\d{1,6}\ ?(?:[x\u00d7]|times)|repeat)
        [)\]]?)(?![\w/]))
    |(?P<metre>[(\[]?\d\d?/(?:16|[248])[)\]]?)(?=[\s|]|$)
    |(?P<ending>[(\[]?N?[1-4](?:\.?[,+&]\ ?[2-4]){0,3}
        (?:(?:st|nd|rd|th)(?i:\ (?:ending|time))?:?|\.[)\]]?|[)\]]|(?=\s))[)\]]?)
    |(?P<label>\[[^\[\]|]{1,40}\]:?|\w[\w'\u2019]{0,20}(?:\ \w{1,20})?:(?!\ ?\|\|?(?:\s|$)|[\w|])
        |^\w[\w'\u2019]{0,20}(?:\ \w{1,20})?:(?=\ ?\|+\ ?\S))
    |(?P<aside>\([^()|]*(?:\([^()|]*\)[^()|]*)?\))
    |(?P<again>%%|𝄏|%|𝄎|\./\.)
    |(?P<beat>[/.\\]|[-\u2013\u2014](?![\w]))
    |(?P<symbol>(?:N\.\ ?C\.?|(?:\([^()|]{0,30}\)|/(?=[\w])|:(?=\w)|[^\s|:/.,;(\\])+))
    |[^\s,;]""",
    re.VERBOSE,
)
_DRAWN = str.maketrans(
    {"𝄆": "|:", "𝄇": ":|", "‖": "||", "║": "||", "𝄁": "||", "𝄂": "||"} | dict.fromkeys("│¦\uff5c𝄀", "|")
)
_ALTERNATE = re.compile(r"(?<=.)\([A-G][^()]*\)$")
_LEADING_LABEL = re.compile(r"\(?([\w'\u2019 -]{1,20}?)\)? ?(?=\||$)")
_BEATS = ("/", "-")

Sign = tuple[str, str]  # its kind, and its text


def plain_line(line: str) -> str:
    return " ".join(line.translate(_DRAWN).split())


def signs_in(line: str, *, fenced: bool = False) -> list[Sign]:
    """`fenced` is for a chart whose lines open with a bar line, where a letter before one is no chord."""
    signs: list[Sign] = []
    label = _LEADING_LABEL.match(line)
    if label and bars.section_name(label[1]):
        rest = line[label.end() :]
        if fenced or rest.startswith(("|:", "||")) or line[0] == "(" or not is_chord(label[1]):
            signs, line = [("label", label[1])], rest
    for match in _SIGN.finditer(line):
        kind, text = match.lastgroup or "symbol", match[0]
        after_chord = bool(signs) and signs[-1][0] == "symbol"
        if kind == "symbol" and bars.section_name(text) and len(text) > 3:
            kind = "label"
        elif kind == "ending" and after_chord and text.isdigit():
            kind = "symbol"
        # "C maj7" and "G7 (b9)" are one chord each, although "b9" alone would be a B.
        if after_chord and kind in ("symbol", "aside"):
            root = signs[-1][1]
            alone = is_chord(text) and not (root[0].isupper() and re.match(r"\(?b\d", text))
            if not alone and is_chord(f"{root} {text}"):
                signs[-1] = ("symbol", f"{root} {text}")
                continue
        signs.append((kind, _ALTERNATE.sub("", text) if kind == "symbol" else text))
    return signs


@dataclass
class Staff:
    """Gathers bars and their marks, line by line."""

    metre: tuple[int, int] = (4, 4)
    written: list[WrittenBar] = field(default_factory=list)
    marks: list[Marks] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _slots: list[str] = field(default_factory=list)  # the chords and beats of the open bar
    _aside: list[str] = field(default_factory=list)
    _mark: Marks = field(default_factory=Marks)
    _section: str | None = None
    _passage: int = 0  # where an "x3" without repeat signs goes back to
    _times: int | None = None  # of an "x3" that stands before its bars
    _coda_due: bool = False  # one sign marks both the way to the coda and, later, the coda
    _skips: int = 0  # the second bar of a two-bar repeat sign, which may be drawn empty

    def add(self, signs: list[Sign]) -> None:
        barred = any(kind == "line" for kind, _ in signs)
        first, previous = len(self.written), ("", "")
        for kind, text in signs:
            if kind == "line":
                empty = previous[0] == "line" and previous[1][0] != ":" and text[-1] != ":"
                if empty and not self._skips:
                    self._slots.append("/")
                self._skips = 0
                self._close()
                self._bar_line(text)
            elif kind == "symbol":
                if not barred:
                    self._close()
                self._slots.append(text)
            elif kind == "beat":
                self._slots.append("/" if text in "/.\\" else "-")
            elif kind == "again":
                if not barred:
                    self._close()
                self._slots.append("/" if self._slots else "%%" if text in ("%%", "𝄏") else "%")
            elif kind == "aside":
                self._aside = [word for sort, word in signs_in(text[1:-1]) if sort == "symbol"]
            else:
                self._sign(kind, text, first)
            previous = (kind, text)
        self._aside = []
        words = [slot for slot in self._slots if slot not in (*_BEATS, "%", "%%")]
        if barred and words and not any(map(is_chord, words)) and "".join(words).isalpha():
            remark = " ".join(words)[:60]
            bars.warn(
                self.warnings, f'Bar {len(self.written)}: "{remark}" after it is no chord, and is left out.'
            )
            self._slots = []
        self._close()
        if len(self.written) > first:
            self._passage = first

    def finish(self) -> None:
        """Without repeat signs, a count beside a section's label is for that section."""
        if self._times and self.marks:
            self.marks[-1].end_repeat, self.marks[-1].times = True, self._times
        self._times = None

    def _bar_line(self, text: str) -> None:
        if ("||" in text or "]" in text) and self.marks:
            self.marks[-1].closes = True
        if text[0] == ":" and self.marks:
            self.marks[-1].end_repeat = True
            self.finish()
        if text[-1] == ":":
            self._mark.start_repeat = True

    def _sign(self, kind: str, text: str, first: int) -> None:
        numbers = [int(number) for number in re.findall(r"\d+", text)]
        # A sign that acts after a bar belongs to the bar just closed, unless it stands inside another.
        ending = self._mark if self._slots or not self.marks else self.marks[-1]
        if kind == "label":
            self._label(text.strip("[]: "))
        elif kind == "metre":
            self.metre = bars.parse_metre(text.strip("()[]")) or self.metre
        elif kind == "ending":
            self._mark.endings = tuple(numbers)
        elif kind == "segno":
            self._mark.segno = True
        elif kind == "fine":
            ending.fine = True
        elif kind == "jump":
            ending.jump = "ds" if re.match(r"(?i)\W?d(al|\W*s)", text) else "dc"
            ending.jump_ending = numbers[0] if numbers else None
        elif kind == "coda" and self._coda_due:
            self._mark.coda = True
        elif kind in ("coda", "to_coda"):
            ending.to_coda = self._coda_due = True
        elif not self._slots and (self._section or self._mark.start_repeat or not self.marks):
            self._mark.start_repeat, self._times = True, numbers[0] if numbers else 2
        else:
            self._close()
            self._count(numbers[0] if numbers else 2, first if len(self.written) > first else self._passage)

    def _count(self, times: int, start: int) -> None:
        last = self.marks[-1]
        if not last.end_repeat and not any(mark.start_repeat for mark in self.marks[start:]):
            self.marks[start].start_repeat = True
        last.end_repeat, last.times = True, times

    def _label(self, label: str) -> None:
        self._close()
        if self.marks:
            self.marks[-1].closes = True
        if not self._mark.start_repeat:
            self.finish()
        self._section = bars.section_name(label)
        self._mark.coda |= self._section == "coda"
        if not self._section:
            bars.warn(self.warnings, f'Bar {len(self.written) + 1}: "{label}" is not taken as a section.')

    def _close(self) -> None:
        # Chords in brackets are alternatives, and count only in a bar that has no others.
        slots = self._slots or (self._aside if all(map(is_chord, self._aside)) else [])
        self._slots, self._aside = [], []
        if not slots:
            return
        if len(self.written) >= MAX_BARS:
            raise too_long()
        if slots[0] in ("%", "%%"):
            copied = [bar.chords for bar in self.written[-len(slots[0]) :]] or [[]]
            if len(slots[0]) == 1 and len(slots) > 1 and slots[-1] not in _BEATS:
                copied = [self._placed(["/", *slots[1:]])]
            self._skips = len(copied) - 1
        else:
            copied = [self._placed(slots)]
        for chords in copied:
            self.written.append(WrittenBar(chords, self.metre, self._section))
            self.marks.append(self._mark)
            self._mark, self._section = Marks(), None

    def _placed(self, slots: list[str]) -> bars.Chords:
        if len(slots) % 2 and set(slots[1::2]) == {"-"} and "-" not in slots[::2]:
            slots = slots[::2]  # "Dm7 - G7": the dash only parts them
        beats, length = self.metre[0], bars.quarters(self.metre)
        if beats == 2 and self.metre[1] == 2:
            beats = 4
        chords = []
        for index, slot in enumerate(slots):
            if slot not in _BEATS:
                # Where the beats do not share out evenly, the earlier chords get the more.
                share = -(-index * beats // len(slots)) / beats if len(slots) < beats else index / len(slots)
                chord = bars.chord_or_warning(slot, len(self.written) + 1, self.warnings)
                chords.append((round(share * length, 3), chord))
        return chords
