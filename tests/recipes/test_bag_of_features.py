import numpy as np
import pytest
from synthetic import play, write_corpus

from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.hearing import Hearing
from pianoprint.errors import InputError
from pianoprint.models.graphs import Graph
from pianoprint.performance.recording import Recording
from pianoprint.scorers.bag import BagCounter, BagScorer
from pianoprint.settings import Settings
from pianoprint.store.registry import Registry
from pianoprint_workers.fitting.bag.classifiers import ForestSetting, LinearSetting
from pianoprint_workers.fitting.bag.graph import bag_graph
from pianoprint_workers.fitting.bag.matrix import Bag
from pianoprint_workers.fitting.bag.search import search
from pianoprint_workers.recipes import find_recipe
from pianoprint_workers.recipes.run import Run

pytestmark = pytest.mark.slow

LABELS = np.repeat(np.arange(4), [9, 6, 5, 4])
EVERYONE = np.ones(len(LABELS), bool)


@pytest.fixture(scope="module")
def bag():
    return Bag(play(player, take, seconds=30) for take, player in enumerate(LABELS))


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"), performers=4, recordings=5)


def train(corpus, folder, **options):
    registry = Registry(folder / "home")
    made = find_recipe("bag-of-features").make(Run(corpus, folder, Settings(home=folder / "home")), options)
    registry.publish("mine", made)
    return registry.load("mine")


@pytest.mark.parametrize("hinge", [False, True])
@pytest.mark.parametrize(("c", "balanced"), [(0.001, False), (1, True), (37, False), (1000, True)])
def test_fit_in_the_span_of_the_recordings_is_scikit_learns(bag, hinge, c, balanced):
    setting = LinearSetting(hinge, c, balanced)
    ours, theirs = setting.fit(bag, LABELS, EVERYONE), setting.fit_finally(bag, LABELS)
    assert np.linalg.norm(ours.weights - theirs.weights) < 0.02 * np.linalg.norm(theirs.weights)
    assert ours.intercepts == pytest.approx(theirs.intercepts, rel=0.03, abs=0.01)


@pytest.mark.parametrize("setting", [LinearSetting(), LinearSetting(hinge=True), ForestSetting(0, trees=20)])
def test_graph_scores_passages_as_scikit_learn_does(bag, setting):
    fitted = setting.fit_finally(bag, LABELS)
    scorer = BagScorer(bag.keys, False, Graph(bag_graph(bag, fitted)))
    evidence = Hearing.of(play(1, 99), scorer, seconds=0.5).evidence  # several blocks, and some empty rows
    assert scorer.score(evidence)[0] == pytest.approx(fitted.scores(bag.weigh(evidence)), abs=1e-4)


def test_passages_add_up_to_the_counts_that_training_saw(bag):
    hearing = Hearing.of(play(0, 0, seconds=30), BagCounter(bag.keys, False), seconds=4)
    assert np.array_equal(hearing.together()[0], bag.counts[:1].toarray())


def test_vocabulary_drops_what_one_recording_or_most_of_them_hold(bag):
    spread = (bag.counts > 0).sum(axis=0)
    assert (spread.min(), spread.max()) == (2, 15)  # 1,000 in 1,629 of 24


def test_interrupted_search_goes_on_to_the_same_answer(bag, tmp_path):
    def run(name, progress):
        fold, first = np.arange(len(LABELS)) % 3, LinearSetting(c=0.001, balanced=False)
        return search(
            bag, LABELS, fold, first, trials=8, seed=1, checkpoint=tmp_path / name, progress=progress
        )

    with pytest.raises(ZeroDivisionError):
        run("broken", lambda done: 1 / (done - 0.5))
    resumed = []
    assert run("broken", resumed.append) == (whole := run("whole", lambda done: None))
    assert resumed == [0.5, 0.625, 0.75, 0.875]
    assert whole[0].c > 0.001


@pytest.mark.parametrize(
    "options",
    [{}, {"classifier": "SVM", "trials": 3}, {"classifier": "forest", "trials": 1}, {"diatonic": True}],
)
def test_published_model_names_unheard_takes(corpus, tmp_path, options):
    model = train(corpus, tmp_path, **options)
    answers = [attribute_recording(Recording.of(play(player, 99)), model) for player in range(4)]
    assert [answer.ranking[0].performer for answer in answers] == model.performers
    assert attribute_recording(Recording.of(play(0, 99)[:1]), model).confidence == "none"


def test_only_the_named_performers_are_learned(corpus, tmp_path):
    with pytest.raises(InputError, match=r'no performer "Playr 1".*Player 1'):
        train(corpus, tmp_path, performers=["Playr 1"])
    assert train(corpus, tmp_path, performers="player 3; 1, Player;").performers == ["Player 1", "Player 3"]
