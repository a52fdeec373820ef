import pytest

from pianoprint.catalogue.headings import heading, non_filing
from pianoprint.names import names_in, player_of


@pytest.mark.parametrize(
    ("given", "filed"),
    [
        ("James P. Johnson", ("Johnson, James P.", "", "", False)),
        ("Mary Lou Williams", ("Williams, Mary Lou", "", "", False)),
        ("Jean-Michel Pilc", ("Pilc, Jean-Michel", "", "", False)),
        ("Kenny Drew, Jr.", ("Drew, Kenny", "Jr.", "", False)),
        ("Drew Jr., Kenny, 1958-2014", ("Drew, Kenny", "Jr.", "1958-2014", False)),
        ("Bill Evans (1929-1980)", ("Evans, Bill", "", "1929-1980", False)),
        ("Evans, Bill", ("Evans, Bill", "", "", False)),
        ("Count Basie and His Orchestra", ("Count Basie and His Orchestra", "", "", True)),
        ("Modern Jazz Quartet", ("Modern Jazz Quartet", "", "", True)),
    ],
)
def test_a_plain_name_is_filed_under_its_surname(given, filed):
    assert heading(given) == filed


@pytest.mark.parametrize(
    "name",
    [
        "Alexander von Schlippenbach",
        "Ralph Vaughan Williams",
        "Vaughan Williams",
        "VAUGHAN WILLIAMS",
        "R. Vaughan Williams",
        "Lloyd Webber",
        "Possibly Monk",
        "Van Hove",
        "Dr. John",
        "Player 12",
        "上原 ひろみ",
    ],
)
def test_an_uncertain_name_stays_as_given(name):
    assert (str(heading(name)), heading(name).surname_first) == (name, False)


@pytest.mark.parametrize(
    ("title", "skipped"),
    [
        ("A Foggy Day", 2),
        ('The "A" Train', 5),
        ("L'amour", 2),
        ("Theme", 0),
        ("The", 0),
        ("Las Vegas Tango", 0),
    ],
)
def test_articles_are_not_filed(title, skipped):
    assert non_filing(title) == skipped


@pytest.mark.parametrize(
    ("label", "names"),
    [
        *((nobody, []) for nobody in ("Various", "Various Artists", "V.A.", "[Unknown]", "n/a", "?", "")),
        ("Tyner, McCoy; N/A; mccoy tyner / Lynne Arriale", ["Tyner, McCoy", "Lynne Arriale"]),
        ("Vaughan Williams, Ralph, 1872-1958", ["Vaughan Williams, Ralph, 1872-1958"]),
        ("Count Basie and His Orchestra", ["Count Basie and His Orchestra"]),
        ("Hank Jones, piano and others", ["Hank Jones"]),
        *((nobody, []) for nobody in ("Various (see notes)", "Unknown female pianist", "Not recorded")),
        ("Bill Evans with Jim Hall", ["Bill Evans", "Jim Hall"]),
        ("Bill Evans, piano; Jim Hall, guitar", ["Bill Evans", "Jim Hall"]),
        ("Lloyd Webber, William S.", ["Lloyd Webber, William S."]),
        ("Vianna da Motta, José Maria, 1868-1948", ["Vianna da Motta, José Maria, 1868-1948"]),
    ],
)
def test_the_names_in_a_label(label, names):
    assert names_in(label) == names


def test_an_ensemble_is_named_after_its_player():
    assert {player_of(name) for name in ("Bill Evans", "The Bill Evans Trio", "Trio Bill Evans")} == {
        "Bill Evans"
    }
