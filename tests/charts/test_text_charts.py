import io
import random
from pathlib import Path
from zipfile import ZipFile

import pytest

from pianoprint.charts.chart import Chart
from pianoprint.charts.chords import spell
from pianoprint.charts.readers import read_charts
from pianoprint.errors import InputError, LimitError
from pianoprint.limits import DEFAULT_LIMITS, Limits

SHARED = Path(__file__).parents[3] / "shared/data/charts"
TYPED = (
    "Café\nComposer: Doe, Jo\nYear: 1959\nKey: Bb\n\n"
    "[A]\n|: Cm7 F7 |1. Bbmaj7 :|2. Bb6/D ||\n[B]\n| Aø7 / / D7 |\n"
)
HUMDRUM = (
    "!!!OTL: Café\n!!!COM: Doe, Jo\n!!!ODT: 1959/05/04\n**jazz\n*>[A,N1,A,N2,B]\n*>A\n*M4/4\n*B-:\n"
    "2C:min7\n2F7(B7)\n=\n*>N1\n1B-:maj7\n=\n*>N2\n1B-6/D;\n==\n*>B\n2.Ah7\n4D7\n==\n*-\n"
)
PAPER = (
    "Café: section~A,style~Swing,tempo~140,tonality~B-,bar~4/4,chord~Cm7@0.0,chord~F7@2.0,"
    "bar~4/4,chord~B-\\u03947@0.0,bar~4/4,section~A,chord~Cm7@0.0,chord~F7@2.0,bar~4/4,chord~Bb6/D@0.0,"
    "section~B,bar~4/4,chord~A\\u00f87@0.0,chord~D7@3.0,end\n"
)


def read(data, limits=DEFAULT_LIMITS):
    data = data.encode() if isinstance(data, str) else data
    return list(read_charts(data, source="tune.txt", limits=limits))


def shown(chart):
    return "|".join(
        (f"[{bar.section}]" if bar.section else "")
        + " ".join(spell(chord) + (f"@{at:g}" if at else "") for at, chord in bar.chords)
        for bar in chart.bars
    )


SAVED = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "spaced": lambda text: ("\n  " + text.replace("\n", " \n\n  ")).encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("text", [TYPED, HUMDRUM, PAPER], ids=["typed", "humdrum", "paper"])
def test_one_tune_in_any_format_however_saved(text, saved):
    for chart in (charts := read(SAVED[saved](text + "\n" + text))):
        assert shown(chart) == "[A]Cm7 F7@2|Bbmaj7|[A]Cm7 F7@2|Bb6/D|[B]Am7b5 D7@3"
        assert (chart.title, str(chart.key), chart.warnings) == ("Café", "Bb major", ())
        assert text is PAPER or (chart.composer, chart.year) == ("Doe, Jo", 1959)
    assert len(charts) == 2


@pytest.mark.parametrize(
    ("text", "played"),
    [
        ("| Dm7 G7 | CΔ | % |", "Dm7 G7@2|Cmaj7|Cmaj7"),
        ("Dm7 G7|C\nA|D7", "Dm7 G7@2|C|A|D7"),
        ("|C|   |F|", "C|C|F"),
        ("| C | F | %% | |", "C|F|C|F"),
        ("| C F G | C . . G | / / A7 / | C///|C/E / F/G /|", "C F@2 G@3|C G@3|G A7@2|C|C/E F/G@2"),
        ("| Dm7 - G7 | Dm7, G7 | C - - G |", "Dm7 G7@2|Dm7 G7@2|C G@3"),
        ("| C maj7 | G7 (b9) | G7 b9 | C6/9 | Bb 7 | N.C. |", "Cmaj7|G7b9|G7b9|C69|Bb7|N.C."),
        ("| C6 (Dm7 G7) | (G7) | C7(F7) | C7(b9,#11) |", "C6|G7|C7|C7b9#11"),
        ("3/4 | C G | 4/4 C G |", "C G@2|C G@2"),
        ("Time: 6/8\n| C G |", "C G@1.5"),
        ("|: C | G :| x3\n| F |", "C|G|C|G|C|G|F"),
        ("| F |\n| C | G | (2x)", "F|C|G|C|G"),
        ("[A] x2\n| C |\n| G |\n[B]\n| F |", "[A]C|G|[A]C|G|[B]F"),
        ("||: C :||: F :| |: G:|", "C|C|F|F|G|G"),
        ("|: C |\n1. | F | G :|\n2. | D | E |", "C|F|G|C|D|E"),
        ("|: C |[1,2. F :|[3. G |", "C|F|C|F|C|G"),
        ("A: | C |\nB: F | G\nIntro:| D |\nBridge\n| E |", "[A]C|[B]F|G|[intro]D|[bridge]E"),
        ("A\n| C |\nB | F |\n(A2) | G |", "[A]C|[B]F|[A]G"),
        ("|: C :| F Fine | G | D.C. al Fine", "C|C|F|G|C|F"),
        ("| C | Segno F | G To Coda | A | D.S. al Coda\nCoda: | E |", "C|F|G|A|F|G|[coda]E"),
        ("| C 𝄌 | F D.C. al Coda |\n𝄌 | E |", "C|F|C|E"),
        ("|: C |1. F :|2. G | A | D.C. al 2nd ending |3. E |", "C|F|C|G|A|C|G|A|E"),
        ("| C:maj7 | A:min7 |", "Cmaj7|Am7"),
        ("A | Cm7 |\nB | D7 |", "[A]Cm7|[B]D7"),
        ("| C 6/9 | G | Repeat", "C69|G|C69|G"),
        ("Song\n| C |\n\nla la la\n| G |", "C|G"),
        ("Dm7 G7 Cmaj7", "Dm7|G7|Cmaj7"),
        ("By Myself\n| C |\nand a line of words\n| G |", "C|G"),
    ],
)
def test_typed_bars(text, played):
    (chart,) = read(text)
    assert shown(chart) == played
    assert not [warning for warning in chart.warnings if warning.startswith("Bar")]


@pytest.mark.parametrize(
    "text",
    [
        "| C | Qx7 |",
        "**jazz\n1C\n=\n1Qx7\n*-",
        "bar~4/4,chord~C@0.0,bar~4/4,chord~Qx7@0.0,end",
    ],
)
def test_unknown_symbol_is_a_warning_with_its_bar(text):
    (chart,) = read(text)
    assert shown(chart) == "C|N.C."
    assert chart.warnings[0].startswith("Bar 2") and "Qx7" in chart.warnings[0]


def test_words_after_the_last_bar_line_make_no_bar():
    (chart,) = read("| C | G | fade out")
    assert shown(chart) == "C|G"
    assert "fade out" in chart.warnings[0]


def test_one_bad_chart_leaves_the_others():
    first, bad, last = read("Title: One\n| C |\nTitle: Two\n|: C :| x99999\nTitle: Three\n| G |")
    assert (first.title, last.title) == ("One", "Three")
    assert isinstance(bad, LimitError) and '"Two"' in str(bad)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"MThd\0\0\0\6", "MIDI"),
        (b"%PDF-1.7", "PDF"),
        (b"A letter to a friend.\nI am well.\nGo\n", "no bars of chords"),
        (b"<html><p>Hello</p></html>", "no iReal Pro link"),
        (b"PK\x03\x04abc", "damaged"),
    ],
)
def test_other_files_are_named(data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_limits():
    with pytest.raises(LimitError, match="bytes"):
        read(TYPED, Limits(max_chart_bytes=10))
    with pytest.raises(LimitError, match="Split it"):
        read("Title: Long\n|: C :| x9999\n" * 101)


def test_zip_of_charts():
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in {"a.jazz": HUMDRUM, "b.txt": "Hello", "c.txt": "|C|", "README.txt": "Hi"}.items():
            archive.writestr(name, text)
    first, bad, last = read(file.getvalue())
    assert (first.title, last.title) == ("Café", "c")
    assert "b.txt" in str(bad)


def test_damaged_text_gives_charts_or_input_errors():
    rng = random.Random(0)
    noise = [*"|:%/.()[]-~@,*=\n\t 0129AGb#x𝄌", "D.S.", "x3", "1.", "Fine", "*>", "%%", "end"]
    charts = 0
    for _ in range(600):
        letters = list(rng.choice([TYPED, HUMDRUM, PAPER, "|C|"]))
        for _ in range(rng.randrange(1, 12)):
            at = rng.randrange(len(letters) + 1)
            letters[at : at + rng.randrange(3)] = [rng.choice(noise)]
        try:
            found = read("".join(letters))
        except InputError:
            continue
        for chart in found:
            if isinstance(chart, Chart):
                charts += 1
                assert all(bar.chords[0][0] == 0 for bar in chart.bars)
                assert chart.transposed(5).transposed(7) == chart
    assert charts > 300


@pytest.mark.skipif(not SHARED.exists(), reason="the reference charts are not beside the repository")
def test_every_symbol_of_irb_reads():
    charts = [chart for path in (SHARED / "irb").iterdir() for chart in read(path.read_bytes())]
    assert len(charts) == 1186
    assert [chart.title for chart in charts if chart.warnings or not (chart.key and chart.year)] == []
