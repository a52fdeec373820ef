"""Small files that stand for a great deal are read or refused in little memory."""

import io
import tracemalloc
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from pianoprint.charts.files import charts_in
from pianoprint.continuo.scores import read_score
from pianoprint.errors import InputError
from pianoprint.limits import DEFAULT_LIMITS, Limits

NOTE = "<note><pitch><step>C</step></pitch><duration>1</duration></note>"
CHORDS = "".join(f"<harmony><root><root-step>{step}</root-step></root></harmony>{NOTE}" for step in "CD")
AGAIN = '<barline><repeat direction="backward" times="9999"/></barline>'


def zipped(files):
    with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def mxl(measures, head=""):
    container = '<container><rootfile full-path="a.xml"/></container>'
    score = f"{head}<score-partwise><part>{measures}</part></score-partwise>"
    return zipped({"META-INF/container.xml": container, "a.xml": score})


def as_chart(data, limits=DEFAULT_LIMITS):
    [chart] = charts_in(data, source="a.mxl", limits=limits)
    if isinstance(chart, InputError):
        raise chart
    return chart


def as_score(data):
    return read_score(data, source="a.mxl")


SWOLLEN = {
    "600,000 elements": lambda: mxl("<measure/>" * 700_000),
    "10,000 bars": lambda: mxl("<measure/>" * 10_001),
    "200 parts": lambda: mxl("</part><part>" * 200),
    "own rules": lambda: mxl("<measure/>", '<!DOCTYPE a [<!ATTLIST measure number CDATA "1">]>'),
    "32 chords|100,000 notes": lambda: mxl(f"<measure>{CHORDS * 300}{AGAIN}</measure>"),
}


@pytest.mark.parametrize("read", [as_chart, as_score])
@pytest.mark.parametrize("limit", SWOLLEN)
def test_a_swollen_score_is_refused_before_the_memory_is_spent(read, limit):
    data = SWOLLEN[limit]()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=limit):
            read(data)
        assert tracemalloc.get_traced_memory()[1] < 32 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("start", "again"), [(b"irealbook://", b"ab="), (b"irealb://", b"%20a"), (b"**jazz\n", b"ab\t")]
)
def test_a_text_of_tiny_fields_takes_little_more_than_its_size(start, again):
    data = start + again * 600_000
    tracemalloc.start()
    try:
        list(charts_in(data, source="a.txt", limits=DEFAULT_LIMITS))
        assert tracemalloc.get_traced_memory()[1] < 12 * len(data)
    finally:
        tracemalloc.stop()


def test_repeats_multiply_neither_bars_nor_long_texts():
    data = mxl(f'<measure number="{"1" * 100_000}">{CHORDS}{AGAIN}</measure>')
    assert set(as_score(data).bar) == {"1" * 200}
    bars = as_chart(b"|: C D :| x99").bars
    assert (len(bars), len(set(map(id, bars)))) == (99, 1)


def test_the_scores_within_a_zip_count_as_unpacked():
    score = mxl(f"<measure>{CHORDS}{' ' * 60_000}</measure>")
    limits = Limits(max_chart_bytes=100_000)
    assert len(as_chart(zipped({"a.mxl": score}), limits).bars) == 1
    with pytest.raises(InputError, match="larger than the limit of 100,000"):
        as_chart(zipped({"a.mxl": score, "b.mxl": score}), limits)
