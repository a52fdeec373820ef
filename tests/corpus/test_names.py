import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pianoprint.errors import InputError
from pianoprint.names import find_performers, name_key

PERFORMERS = ["André Previn", "Bill Evans", "Kenny Drew", "Kenny Drew Jr", "Junior Mance", "Bjørn Możdżeł"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("ANDRE PREVIN", "André Previn"),
        (unicodedata.normalize("NFD", "Previn, André"), "André Previn"),
        (" bill\u00a0 evans ", "Bill Evans"),
        ("bill_evans", "Bill Evans"),
        ("Evans,Bill", "Bill Evans"),
        ("Evans, Bill, 1929-1980", "Bill Evans"),
        ("Drew, Kenny", "Kenny Drew"),
        ("Drew, Kenny, Jr.", "Kenny Drew Jr"),
        ("Drew Jr., Kenny", "Kenny Drew Jr"),
        ("Drew, Jr., Kenny", "Kenny Drew Jr"),
        ("Kenny Drew, Jnr", "Kenny Drew Jr"),
        ("Mance, Junior", "Junior Mance"),
        ("bjorn mozdzel", "Bjørn Możdżeł"),
    ],
)
def test_a_name_matches_however_it_is_typed(typed, meant):
    assert find_performers([typed], PERFORMERS, model="m") == [PERFORMERS.index(meant)]


@pytest.mark.parametrize(("one", "other"), [("李", "黎"), ("p1-11", "p11-1"), ("?", "!"), ("カト", "ガト")])
def test_different_names_stay_apart(one, other):
    assert name_key(one) != name_key(other)


def test_a_father_is_not_taken_for_his_son():
    with pytest.raises(InputError, match='Did you mean "Kenny Drew Jr"'):
        find_performers(["Kenny Drew"], ["Kenny Drew Jr"], model="m")


def test_a_performer_asked_for_twice_is_found_once():
    assert find_performers(["Kenny Drew", "bill evans", "Drew, Kenny"], PERFORMERS, model="m") == [2, 1]


@pytest.mark.parametrize("typed", ["Bil Evans", "evans"])
def test_a_slip_gets_a_suggestion(typed):
    with pytest.raises(InputError) as caught:
        find_performers([typed], PERFORMERS, model="default")
    assert str(caught.value) == f'No performer "{typed}" in model "default". Did you mean "Bill Evans"?'
    assert caught.value.cause == "unknown-performer"


@given(st.text())
def test_composed_and_decomposed_accents_give_one_key(name):
    assert name_key(unicodedata.normalize("NFD", name)) == name_key(unicodedata.normalize("NFC", name))
