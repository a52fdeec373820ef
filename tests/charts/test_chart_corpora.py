"""Charts as a corpus: their labels, and keeping them apart from recordings."""

import shutil

import pytest

from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs.records import Records
from pianoprint.charts.corpus import read_chart_corpus
from pianoprint.errors import InputError
from pianoprint.limits import Limits
from pianoprint.settings import Settings
from pianoprint.store.corpora import Corpora
from pianoprint_workers.tasks import study, training

LABELS = "Title,Year,Key,Harmonic style\nThe First,1959,Eb,Modal\nsecond,,c minor,modal\n"
EXPECTED = [
    {"year": "1959", "tonality": "Eb major", "harmonic_style": "Modal"},
    {"tonality": "C minor", "harmonic_style": "Modal"},
]


@pytest.fixture
def tunes(tmp_path):
    (folder := tmp_path / "tunes").mkdir()
    (folder / "a.txt").write_text("Title: First, The\n| Fm7 | Bb7 | Ebmaj7 | % |\n")
    (folder / "b.txt").write_text("Title: Second\n| Dm7b5 | G7 | Cm | % |\n")
    (folder / "README.txt").write_text("These are my tunes.")
    (folder / "labels.csv").write_text(LABELS)
    return folder


@pytest.mark.parametrize(
    "table",
    [
        LABELS.encode(),
        ("My tunes\r\n\r\n" + LABELS.replace(",", ";")).encode("utf-16"),
        b"FILE,date,tonality,harmonic_style\n.\\A.TXT,12/03/1959,Eb major,Modal\nb,n/a,Cm,MODAL\n",
    ],
    ids=["clean", "spreadsheet", "by-file"],
)
def test_labels_are_read_however_the_table_is_saved(tunes, table):
    (tunes / "labels.csv").write_bytes(table)
    corpus = read_chart_corpus(tunes, limits=Limits())
    assert (corpus.labels, corpus.problems) == (EXPECTED, [])


def test_each_fault_is_named_and_the_rest_is_kept(tunes):
    (tunes / "labels.csv").write_text("title,year\nThird,1960\nSecond,soon\nSecond,1961\nSecond,1962\n")
    (tunes / "empty.jazz").write_text("")
    corpus = read_chart_corpus(tunes, limits=Limits())
    assert corpus.labels == [{}, {"year": "1961"}]
    for problem, quoted in zip(corpus.problems, ("empty.jazz", '"Third"', '"soon"', '"1961"'), strict=True):
        assert quoted in problem


def test_a_folder_a_zip_and_a_single_file_are_kept_with_their_labels(tunes, tmp_path):
    corpora, limits = Corpora(tmp_path / "home", Limits()), Limits()
    shutil.make_archive(tmp_path / "tunes", "zip", tunes)
    for path in (tunes, tmp_path / "tunes.zip"):
        kept = corpora.add("tunes", path, replace=True)
        assert (kept.family, kept.charts, kept.sha256) == (
            "charts",
            2,
            read_chart_corpus(tunes, limits=limits).sha256,
        )
    (tunes / "b.txt").rename(single := tunes / "labels.chords-of-mine")
    corpora.add("one", single)
    assert read_chart_corpus(corpora.pin("one", "job"), limits=limits).labels[0]["tonality"] == "C minor"


def test_a_job_is_refused_unless_its_parts_are_of_one_family(tunes, players, tmp_path):
    settings = Settings(home=tmp_path / "home")
    Corpora(settings.home, settings).add("tunes", tunes)
    records = Records(Database(settings))

    def submit(path=None, **asked):
        return training.submit(
            records,
            settings,
            training.TrainingRequest(**{"corpus": "tunes", "name": "mine"} | asked),
            path=path,
        )

    for refused, words in (
        (submit, "Choose a recipe that takes it: charts"),
        (lambda: submit(tunes), "is for chord charts"),
        (lambda: submit(players, recipe="charts"), "No chart in this corpus"),
        (lambda: submit(recipe="charts", name="Default"), "Choose another name"),
        (lambda: submit(players, options={"base": "charts"}), 'Model "charts" is for chord charts'),
        (lambda: study.submit(records, settings, study.StudyRequest(corpus="tunes")), "A study needs"),
    ):
        with pytest.raises(InputError, match=words):
            refused()
    assert submit(recipe="charts").state == "queued"


def test_a_title_is_found_however_it_is_spelled_but_brackets_tell_charts_apart(tmp_path):
    titles = ("Blues (in F)", "Blues (in G)", "You & Mé")
    (tmp_path / "a.txt").write_text("".join(f"Title: {t}\n| C7 | F7 |\n" for t in titles), encoding="utf-8")
    (tmp_path / "a.csv").write_text("title,key\nblues (in g),G\nYou and Me,C\n")
    labels = read_chart_corpus(tmp_path, limits=Limits()).labels
    assert labels == [{}, {"tonality": "G major"}, {"tonality": "C major"}]
