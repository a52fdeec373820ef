"""The `enrol` recipe: adds performers to a model by their mean signatures, with no training."""

from dataclasses import replace

import numpy as np

from pianoprint.attribution.model import USAGE
from pianoprint.errors import InputError
from pianoprint.features.usage import count_usage
from pianoprint.models.folder import array_bytes
from pianoprint.models.manifest import Card
from pianoprint.names import find_performer
from pianoprint.scorers.newcomers import NEWCOMERS, Newcomers
from pianoprint.scorers.notes import Listener, NotesScorer
from pianoprint.scorers.signatures import GALLERY, unit
from pianoprint_workers.fitting.figures import trial_figures
from pianoprint_workers.fitting.trials import Sample, Trials
from pianoprint_workers.fitting.whitening import gallery
from pianoprint_workers.recipes.dataset import Dataset
from pianoprint_workers.recipes.options import EnrolOptions
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.recipes.saving import Trained

# As much favour as newcomers can have while the known lose under two points, on the rehearsal of `default`.
GAIN, HANDICAP = 1.5, 0.012


def train(run: Run, options: EnrolOptions) -> Trained:
    base, dataset = run.base(options.base), Dataset.read(run, fewest_performers=1)
    if known := [name for name in dataset.performers if find_performer(name, base.performers) is not None]:
        raise InputError(
            f'Model "{base.name}" already knows {", ".join(known[:5])}. Enrol only new performers, '
            "or train a new model on everyone.",
            "known-performer",
        )
    assert isinstance(base.scorer, NotesScorer)
    trained, earlier = replace(base.scorer, newcomers=None), base.scorer.newcomers
    listener = Listener(trained.signatures, trained.vocabulary)
    rng, labels = np.random.default_rng(options.seed), dataset.labels
    samples = [
        Sample.of(r.notes, listener, rng) for r in run.counted(dataset.training, 0.1, 0.8, "Listening")
    ]
    scored = [trained.score(sample.evidence) for sample in samples]
    signatures = [trained.signature(sample.evidence) for sample in samples]

    wholes = np.array([each[0] for each in signatures])
    old = base.folder.arrays(GALLERY)["signatures"].astype(np.float32)
    everyone = np.vstack((old, gallery(wholes, labels, len(dataset.performers))["signatures"]))
    # The newcomers' music is unheard, so it shows how this model's scores spread against likenesses.
    scores = np.array([own[0] for own, _ in scored])
    slope = GAIN * scores.std(axis=1).mean() / ((wholes @ old[: scores.shape[1]].T).std(axis=1).mean() + 1e-9)
    oddness = np.zeros(len(dataset.performers))
    np.maximum.at(oddness, labels, [cues[:, 0].max() - base.calibration.strangest for _, cues in scored])
    added = {
        "slope": np.full_like(oddness, slope),
        "handicap": np.full_like(oddness, HANDICAP),
        "oddness": oddness,
    }
    arrays = {
        name: np.append(getattr(earlier, name, []), values).astype(np.float32)
        for name, values in added.items()
    }
    newcomers = Newcomers(everyone, **arrays)

    trials = []
    for place, recording in enumerate(dataset.training):
        others = (labels == labels[place]) & [r.original != recording.original for r in dataset.training]
        if others.any():
            without = everyone.copy()
            without[len(old) + labels[place]] = unit(wholes[others].mean(axis=0))
            extended = replace(newcomers, gallery=without).extend(*scored[place], signatures[place])
            trials.append(Trials.of(samples[place].conditions, extended, int(len(old) + labels[place])))

    usage = count_usage(dataset.cleaned(), labels.tolist(), len(dataset.performers), keys=base.usage.keys)
    files = {name: base.folder.read(name) for name in base.folder.manifest.checksums} | {
        GALLERY: array_bytes({"signatures": everyone.astype(np.float16)}),
        NEWCOMERS: array_bytes(arrays),
        USAGE: array_bytes(base.usage.joined(usage).arrays()),
    }
    where = "each newcomer's recording left out in turn"
    card = Card(
        description=f'{len(old)} performers of "{base.name}", and {len(dataset.performers)} enrolled.',
        figures=trial_figures(Trials.join(trials), base.calibration, where) if trials else [],
        limits=[
            "Newcomers are known from few recordings, and their scores are put on the base model's scale "
            "so that its calibration serves for them. The figures here show how well it does.",
            *dataset.limits(),
            *base.folder.manifest.card.limits,
        ],
    )
    expected, manifest = newcomers.extend(*scored[0], signatures[0])[0][0], base.folder.manifest
    return Trained(dataset, manifest.kind, files, base.calibration, card, expected, base, manifest.performers)
