"""pianoprint charts"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from pianoprint_services.cli import options
from pianoprint_services.cli.output import remark, say, say_json, say_table, start_csv

if TYPE_CHECKING:
    from pianoprint.library.charts import ChartResult

COLUMNS = (
    *("file", "title", "year", "tonality", "form", "composer", "probability", "genre", "harmonic_style"),
    *("nearest", "contrafacts", "warnings", "error", "model", "version"),
)
SHOWN = ("title", "year", "tonality", "form", "composer", "nearest", "contrafacts")


@click.group()
def charts() -> None:
    """Analyse chord charts."""


@charts.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--model", default="charts", show_default=True, metavar="NAME", help="The model to ask.")
@options.output_format
def analyse(paths: tuple[str, ...], model: str, output_format: str) -> None:
    """Tell each chart's likely year, key, form and composer, and the standards nearest to it.

    PATH is a file, a folder, a zip, an iReal Pro link in quotes, or - for standard input.
    """
    from pianoprint.library.charts import analyse_charts

    results = analyse_charts(_given(paths), model=model)
    write = start_csv(COLUMNS) if output_format == "csv" else None
    lines, failed = [], False
    for result in results:
        failed |= result.error is not None
        line = _line(result)
        if output_format == "json":
            say_json(line)
        elif write:
            write(map(_cells(line).get, COLUMNS))
        elif result.error:
            remark(f"{result.file}: {result.error}")
        else:
            lines.append(line)
            for warning in line["warnings"]:
                remark(f"{line['title']}: {warning}")
    if len(lines) == 1:
        _say_one(lines[0])
    elif lines:
        rows = (_cells(line, nearest=1) for line in lines)
        say_table([SHOWN, *([_text(row[name]) for name in SHOWN] for row in rows)], words=len(SHOWN))
    if failed:
        sys.exit(1)


def _given(paths: tuple[str, ...]) -> Iterator[str | bytes]:
    from pianoprint.settings import read_settings

    for path in paths:
        # One byte past the limit is enough for the reader to refuse it.
        yield sys.stdin.buffer.read(read_settings().max_chart_bytes + 1) if path == "-" else path


def _line(result: ChartResult) -> dict[str, Any]:
    if result.analysis is None:
        return {"file": result.file, "error": str(result.error)}
    return {"file": result.file, **result.analysis.model_dump(mode="json")}


def _cells(line: dict[str, Any], *, nearest: int = 5) -> dict[str, Any]:
    if "error" in line:
        return line
    first: dict[str, Any] = next(iter(line["composers"] or ()), {})
    return line | {
        "composer": first.get("name"),
        "probability": first.get("probability"),
        "nearest": "; ".join(other["title"] for other in line["nearest"][:nearest]),
        "contrafacts": "; ".join(other["title"] for other in line["contrafacts"]),
        "warnings": " ".join(line["warnings"]),
        "model": line["model"]["name"],
        "version": line["model"]["version"],
    }


def _say_one(line: dict[str, Any]) -> None:
    ranked = "; ".join(f"{c['name']} {c['probability']:.0%}" for c in (line["composers"] or [])[:5])
    cells = _cells(line) | {"composers": ranked}
    names = ("year", "tonality", "form", "genre", "harmonic_style", "composers", "nearest", "contrafacts")
    say(line["title"])
    say_table([(n.replace("_", " "), _text(cells[n])) for n in names if cells.get(n)], words=2, indent="  ")


def _text(value: object) -> str:
    return f"{value:.0f}" if isinstance(value, float) else str(value or "-")
