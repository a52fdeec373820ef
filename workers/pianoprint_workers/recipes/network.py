"""The `network` recipe: new note towers and linear weights on habits, mixed and calibrated on a rehearsal.

The rehearsal leaves out whole performers, albums and trios. What it gets wrong sets the confidence of the
final model, which goes on from the rehearsal's weights to learn from everything.
"""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from pianoprint.errors import InputError
from pianoprint.models.folder import array_bytes
from pianoprint.models.manifest import Card
from pianoprint.scorers.encoder import BLOCK, STRIDE, Encoder, tower_input
from pianoprint.scorers.notes import Head, Listener, NotesScorer
from pianoprint.scorers.signatures import GALLERY, WHITENING, Signatures, unit
from pianoprint_workers.fitting.calibrating import calibrate
from pianoprint_workers.fitting.figures import proportion, trial_figures
from pianoprint_workers.fitting.mixing import fit_mix
from pianoprint_workers.fitting.ridge import Emphasis, Ridge, choose_vocabulary, whole_rows
from pianoprint_workers.fitting.trials import STRANGER, Sample, Trials
from pianoprint_workers.fitting.whitening import gallery, touch_whitening, tower_whitening
from pianoprint_workers.networks.export import export
from pianoprint_workers.networks.tower import Tower
from pianoprint_workers.recipes.dataset import Dataset
from pianoprint_workers.recipes.options import NetworkOptions
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.recipes.saving import Trained, first_scores
from pianoprint_workers.training.holdout import NONE_SPARE, hold_out
from pianoprint_workers.training.network import STAGES, VIEWS, plan_for, train_view

HABITS = 36_000
# Touch is left to the fine tower: counted, it marks every full transcription as a solo.
EMPHASIS = Emphasis(signature=0, grid=1, touch=0)
BLIND = 0.3  # how far the linear weights ignore who has trio recordings; more costs accuracy on those who do
RANGE_SAMPLE = 48  # recordings that set the ranges of the towers' integers
TRIOS_TRIED = 3  # one in this many of the trios left out, so that they do not outnumber the other trios


def train(run: Run, options: NetworkOptions) -> Trained:
    dataset = Dataset.read(run, fewest_recordings=options.fewest_recordings, only=options.performers)
    roles = np.array(hold_out(dataset.takes(), seed=options.seed))
    if "album" not in roles:
        raise InputError(NONE_SPARE, "too-little-music")
    rehearsed, final = _train_towers(run, dataset, options)
    run.report(0.85, "Calibrating on the rehearsal")
    rehearsal, _ = assemble(dataset, rehearsed, roles == "train")
    mix, trials = rehearse(dataset, rehearsal, roles, options.seed)
    tried = Trials.join([trials[role] for role in trials])
    calibration = calibrate(tried)

    run.report(0.9, "Exporting")
    scorer, files = assemble(dataset, final, np.ones(len(roles), np.bool_))
    scorer = replace(scorer, mix=mix)
    files |= {name: array_bytes(arrays) for name, arrays in scorer.arrays().items()}
    unheard = Trials.join([trials[role] for role in ("album", "stranger") if role in trials])
    figures = trial_figures(unheard, calibration, "albums left out of the rehearsal")
    if trios := trials.get("trio"):
        figures += proportion("Accuracy, trios by performers known only from solos", trios.right[trios.whole])
    card = Card(
        description=f"{len(dataset.performers)} performers, learned from {len(roles)} recordings.",
        figures=figures,
        limits=[
            *dataset.limits(),
            "Figures for albums left out, strangers and trios are those of the rehearsal, on the "
            "recordings that its confidence was fitted to. The final model has also learned from them.",
        ],
    )
    return Trained(dataset, "notes", files, calibration, card, first_scores(scorer, dataset))


def _train_towers(run: Run, dataset: Dataset, options: NetworkOptions) -> list[dict[str, Tower]]:
    """For each stage, each view's tower."""
    corpus, towers = dataset.pack(), {}
    corpus.save(run.work / "corpus.npz")  # so that the towers can be trained on another machine
    for number, view in enumerate(VIEWS):

        def report(stage: str, step: int, loss: float, number: int = number) -> None:
            done = (number + (STAGES.index(stage) + step / options.steps) / len(STAGES)) / len(VIEWS)
            run.report(0.1 + 0.75 * done, f"Training the {VIEWS[number]} tower ({stage})", {"loss": loss})

        plan = plan_for(view, options.steps, options.batch)
        towers[view] = train_view(corpus, plan, run.work, seed=options.seed, report=report)
    return [{view: towers[view][stage] for view in VIEWS} for stage in range(len(STAGES))]


def assemble(
    dataset: Dataset, towers: dict[str, Tower], chosen: NDArray[np.bool_]
) -> tuple[NotesScorer, dict[str, bytes]]:
    """A scorer from these towers and the chosen recordings, not yet mixed, and its signatures' files."""
    notes = [dataset.training[place].notes for place in np.flatnonzero(chosen)]
    longest = max(notes, key=len)
    examples = [{"notes": tower_input(longest[:length])} for length in (8 * STRIDE, BLOCK, 1)]
    free = {"notes": {1: STRIDE * torch.export.Dim("strides", min=1, max=BLOCK // STRIDE)}}
    typical = [{"notes": tower_input(each[:1024])} for each in notes[:: -(-len(notes) // RANGE_SAMPLE)]]
    graphs = {view: export(tower, examples, free, typical=typical) for view, tower in towers.items()}
    encoder = Encoder(graphs, threads=0)
    vocabulary = choose_vocabulary(notes, most=HABITS, touch=False)
    labels, performers = dataset.labels[chosen], len(dataset.performers)
    touch = touch_whitening(notes, labels)
    listener = Listener(Signatures(encoder, touch), vocabulary)
    evidence = whole_rows(listener.listen, notes)
    whitening = {**touch, **tower_whitening(encoder, listener.sums(evidence), labels)}
    signatures = Signatures(encoder, whitening)
    ridge = Ridge(listener.describe(evidence, signature=False), vocabulary, labels, dataset.trio[chosen])
    linear = ridge.fit(np.ones(len(labels), np.bool_), EMPHASIS, performers=performers, blind=BLIND)
    heads = {view: _head(tower) for view, tower in towers.items()}
    means = gallery(Listener(signatures, vocabulary).signature(evidence), labels, performers)
    files = {f"tower-{view}.onnx": graph for view, graph in graphs.items()}
    files |= {WHITENING: array_bytes(whitening), GALLERY: array_bytes(means)}
    mix = np.zeros((1 + len(heads), 4), np.float32)
    return NotesScorer(signatures, vocabulary, linear, heads, mix), files


def _head(tower: Tower) -> Head:
    project, bias, performers = (p.detach().numpy() for p in (*tower.project.parameters(), tower.performers))
    return Head(project.T, bias, unit(performers))


def rehearse(
    dataset: Dataset, scorer: NotesScorer, roles: NDArray[np.str_], seed: int
) -> tuple[NDArray[np.float32], dict[str, Trials]]:
    """The mix that suits unheard albums best, and the trials of each role under it."""
    rng, labels = np.random.default_rng(seed), dataset.labels
    known = np.isin(np.arange(len(dataset.performers)), labels[roles == "train"])
    tried = {
        role: np.flatnonzero(roles == role)[:: TRIOS_TRIED if role == "trio" else 1] for role in set(roles)
    }
    opinions = {
        place: scorer.opinions(Sample.of(dataset.training[place].notes, scorer, rng).evidence)
        for role in sorted(set(roles) - {"train"})
        for place in tried[role]
    }
    mix = fit_mix([opinions[place] for place in tried["album"]], labels[tried["album"]], known)

    def trials(place: int) -> Trials:
        own, label = opinions[place], labels[place]
        scores = np.where(known, own.mixed(mix), -np.inf)
        return Trials.of(own.heard, (scores, own.cues), int(label) if known[label] else STRANGER)

    return mix, {role: Trials.join(list(map(trials, tried[role]))) for role in sorted(set(roles) - {"train"})}
