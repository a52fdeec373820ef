import pytest
from scipy.stats import binomtest

from pianoprint.evaluation.scoring import Outcome, summarise, wilson
from pianoprint.reports.evaluation import evaluation_page

KNOWN = list("ABCDEF")
OUTCOMES = [
    Outcome("A", tuple("ABCDEF"), 1.0, "high", 200, "solo"),
    Outcome("a", tuple("ABCDEF"), 0.9, "high", 200, "solo"),
    Outcome("B", tuple("BACDEF"), 0.3, "none", 29, "trio"),
    Outcome("B", tuple("ABCDEF"), 0.95, "high", 31, "trio"),
    Outcome("F", tuple("ABCDEF"), 0.5, "low", 10, "solo"),
    Outcome("Z", tuple("ABCDEF"), 0.9, "high", 200, "solo"),
    Outcome("Z", tuple("ABCDEF"), 0.2, "none", 200, "solo"),
]


def tally(scores):
    return {name: (score.recordings, score.accuracy) for name, score in scores.items()}


def test_accuracy_scores_the_first_of_the_ranking_whatever_the_confidence():
    found = summarise(OUTCOMES, performers=KNOWN)
    assert (found.recordings, found.accuracy, found.top5) == (5, 0.6, 0.8)
    assert tally(found.by_performer) == {"A": (2, 1), "B": (2, 0.5), "F": (1, 0)}
    assert tally(found.by_context) == {"solo": (3, 2 / 3), "trio": (2, 0.5)}
    assert tally(found.by_length) == {"under 20 s": (1, 0), "20 s to 1 min": (2, 0.5), "2 to 4 min": (2, 1)}
    assert found.confusion == {"A": {"A": 2}, "B": {"A": 1, "B": 1}, "F": {"A": 1}}
    assert found.confusions() == [("B", "A", 1), ("F", "A", 1)]


def test_confidence_and_calibration():
    found = summarise(OUTCOMES, performers=KNOWN)
    levels = {name: (level.coverage, level.precision) for name, level in found.by_confidence.items()}
    assert levels == {"high": (0.6, 2 / 3), "medium": (0, None), "low": (0.2, 0), "none": (0.2, 1)}
    assert [(b.lower, b.recordings) for b in found.reliability] == [(0.3, 1), (0.5, 1), (0.9, 3)]
    assert found.calibration_error == pytest.approx((0.7 + 0.5 + (2.85 - 2)) / 5)


def test_strangers_and_other_performers_are_counted_apart():
    found = summarise(OUTCOMES, performers=KNOWN, candidates=["A", "B"])
    assert (found.recordings, found.accuracy) == (4, 0.75)
    assert (found.not_candidates.recordings, found.not_candidates.performers) == (1, ["F"])
    assert found.strangers.performers == ["Z"]
    assert found.strangers.confidence == {"high": 0.5, "medium": 0, "low": 0, "none": 0.5}


def test_strangers_alone_give_no_accuracy_but_still_a_page():
    found = summarise(OUTCOMES[-2:], performers=KNOWN)
    assert (found.recordings, found.accuracy, found.calibration_error) == (0, None, None)
    assert "Unknown to the model: Z." in evaluation_page(found)


@pytest.mark.parametrize(("right", "total"), [(0, 1), (1, 1), (3, 5), (146, 150)])
def test_intervals_agree_with_scipy(right, total):
    expected = binomtest(right, total).proportion_ci(method="wilson")
    assert wilson(right, total) == pytest.approx(tuple(expected), abs=1e-6)


def test_names_stay_text_in_the_page_and_its_plots():
    name = "<script>$\\x$</script> 李"
    page = evaluation_page(summarise([Outcome(name, (name,), 0.9, "high", 60)], performers=[name]))
    assert page.count("<svg") == 2
    assert "<script" not in page
    assert page.count("&lt;script&gt;$\\x$&lt;/script&gt; 李") == 3  # two axes and the performers' table
