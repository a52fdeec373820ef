"""The paper's bag of features: every melodic pattern and voicing of a performance."""

from dataclasses import fields

import numpy as np

from pianoprint.features.melody import melodic_patterns
from pianoprint.features.occurrences import Occurrences
from pianoprint.features.scales import in_scale_steps
from pianoprint.features.voicings import voicings
from pianoprint.performance.cleanup import clean
from pianoprint.performance.notes import Performance


def bag_of(struck: Performance, *, diatonic: bool = False) -> Occurrences:
    """The patterns and then the voicings, after cleanup. `note` indexes the cleaned performance."""
    performance = clean(struck).performance
    kinds = melodic_patterns(performance), voicings(performance)
    if diatonic:
        kinds = in_scale_steps(kinds[0], performance), in_scale_steps(kinds[1], performance)
    return Occurrences(
        *(np.concatenate([getattr(kind, f.name) for kind in kinds]) for f in fields(Occurrences))
    )
