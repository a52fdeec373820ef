"""A corpus is held in memory whole, so files that are each within a limit must be within it together."""

import pytest

from pianoprint.charts import corpus as charts
from pianoprint.continuo.corpus_listing import Listing
from pianoprint.errors import LimitError
from pianoprint.io import tables
from pianoprint.limits import DEFAULT_LIMITS

TWO_BARS_OF_THREE_CHORDS = "| Dm7 G7 | C |\n"


def read_charts(folder):
    return charts.read_chart_corpus(folder, limits=DEFAULT_LIMITS)


def list_takes(folder):
    return Listing(folder, limits=DEFAULT_LIMITS).takes()


@pytest.mark.parametrize(
    ("read", "header", "row"),
    [(read_charts, "title,year", "Tune,1950"), (list_takes, "player,file,score", "P1,a.mid,a")],
)
def test_rows_of_all_tables_count_together(tmp_path, monkeypatch, read, header, row):
    monkeypatch.setattr(tables, "MOST_ROWS", 4)
    (tmp_path / "tune.txt").write_text(TWO_BARS_OF_THREE_CHORDS)
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"{header}\n{row}\n{row}\n")
    read(tmp_path)
    (tmp_path / "c.csv").write_text(f"{header}\n{row}\n")
    with pytest.raises(LimitError, match=r"c\.csv: .* more than 4 rows in all"):
        read(tmp_path)


@pytest.mark.parametrize(("limit", "of_two_charts"), [("MAX_BARS_IN_ALL", 4), ("MAX_CHORDS_IN_ALL", 6)])
def test_charts_of_all_files_count_together(tmp_path, monkeypatch, limit, of_two_charts):
    monkeypatch.setattr(charts, limit, of_two_charts)
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(TWO_BARS_OF_THREE_CHORDS)
    assert len(read_charts(tmp_path).charts) == 2
    (tmp_path / "c.txt").write_text(TWO_BARS_OF_THREE_CHORDS)
    with pytest.raises(LimitError, match="Leave some charts out"):
        read_charts(tmp_path)
