"""A take must fit the score, as the score must fit the take."""

import re

import pytest

from pianoprint import align_continuo
from pianoprint.errors import InputError


@pytest.fixture
def parsimento(reference):
    return reference / "data/continuo/parsimento"


def aligned(folder, take, bass):
    return align_continuo(folder / f"basses/{bass}.musicxml", folder / f"realizations/{take}.mid")


def test_a_short_bass_picked_out_of_another_piece_is_refused(parsimento):
    with pytest.raises(InputError, match=r"accounts for only \d+ of the take's") as refusal:
        aligned(parsimento, "Corette_52", "Dandrieu_Dim-Fifth-unaligned_G")
    assert refusal.value.cause == "other-piece"


def test_a_take_that_goes_on_past_its_score_says_so_first(parsimento):
    # The rule of the octave, up and down, over a bass that only goes up.
    warnings = aligned(parsimento, "Fenaroli_Octave_G", "Fenaroli-Octave_Rule_Broken").warnings
    assert re.match(r"This may be another piece.* of the take's 16 low notes", warnings[0])


def test_every_take_of_its_own_bass_passes_in_silence(parsimento):
    takes = [path.stem for path in parsimento.glob("realizations/*.mid")]
    said = [aligned(parsimento, take, re.sub("_(orig|spoiled|wrong)$", "", take)).warnings for take in takes]
    assert said == [[]] * 14
