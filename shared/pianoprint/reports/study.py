"""A study as one page, and its tables as CSV."""

import io
from collections.abc import Callable, Sequence
from typing import Literal, Self

from matplotlib.axes import Axes
from pydantic import BaseModel

from pianoprint.io.tables import TableWriter
from pianoprint.reports.page import plot, render

Cell = int | float | str | None


class Table(BaseModel):
    kind: Literal["table"] = "table"
    header: list[str]
    rows: list[list[Cell]]
    words: int = 1  # the leading columns that hold text
    file: str = ""  # the name of its CSV, if it has one
    shown: bool = True
    folded_under: str = ""

    def csv(self) -> bytes:
        writer = TableWriter(out := io.StringIO(newline=""), self.header)
        for row in self.rows:
            writer.write(round(cell, 6) if isinstance(cell, float) else cell for cell in row)
        return out.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles flats and accents


class Plot(BaseModel):
    kind: Literal["plot"] = "plot"
    html: str

    @classmethod
    def of(cls, draw: Callable[[Axes], None], width: float, height: float, description: str) -> Self:
        return cls(html=str(plot(draw, inches=(width, height), description=description)))


class Text(BaseModel):
    kind: Literal["finding", "method", "caution"]
    text: str


Block = Table | Plot | Text


class Section(BaseModel):
    format_version: Literal[1] = 1
    part: str
    title: str
    basis: str  # a hash of all that it was worked out from
    blocks: list[Block] = []
    skipped: str | None = None  # why it could not run, and what to do

    @property
    def files(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table) and block.file]


def finding(text: str) -> Text:
    return Text(kind="finding", text=text)


def method(text: str) -> Text:
    return Text(kind="method", text=text)


def caution(text: str) -> Text:
    return Text(kind="caution", text=text)


def short(name: str) -> str:
    """A name that fits on a plot."""
    return name if len(name) <= 30 else name[:29] + "…"


def study_page(
    sections: Sequence[Section], *, headline: Sequence[tuple[str, str]], notes: Sequence[str]
) -> str:
    return render(
        "study.html",
        title="A study of fingerprints",
        sections=sections,
        headline=headline,
        notes=notes,
        show=_shown,
    )


def _shown(table: Table) -> list[list[str]]:
    return [list(map(_show, row)) for row in table.rows]


def _show(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.3f}"
    return "-" if cell is None else f"{cell:,}" if isinstance(cell, int) else cell
