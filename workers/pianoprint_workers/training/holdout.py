"""What a rehearsal of training leaves out, so that confidence can be fitted on music a network never met."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from pianoprint_workers.training.packed import Take

STRANGERS = 0.09  # of the performers: ten of 110
TRIOS_LEFT_OUT = 4  # performers who are then known from their solos only
NONE_SPARE = "No recording can be spared to calibrate on. Add more of each performer."


def hold_out(takes: Sequence[Take], *, seed: int) -> list[str]:
    """Each take's role: its own split, or `stranger`, `album` or `trio` where the rehearsal leaves it out.

    Roles follow the performer, album and context, so both transcriptions of a recording share one.
    """
    rng = random.Random(seed)
    training = [take for take in takes if take.split == "train" and not take.second]
    counts = Counter((take.performer, take.context) for take in training)
    performers = sorted({take.performer for take in training})
    soloists = [name for name in performers if not counts[name, "trio"] and counts[name, "solo"] >= 5]
    strangers = set(rng.sample(soloists, min(len(soloists), int(STRANGERS * len(performers) + 0.5))))
    both = [name for name in performers if min(counts[name, "trio"], counts[name, "solo"]) >= 15]
    no_trio = set(rng.sample(both, min(len(both) // 2, TRIOS_LEFT_OUT)))

    albums: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for take in training:
        albums[take.performer, take.context][take.album or take.recording] += 1
    unheard = set()
    for (performer, _), sizes in sorted(albums.items()):
        # Never the larger half of what a performer has, which would leave too little to learn from.
        spare = sorted(album for album, size in sizes.items() if size <= sizes.total() / 2)
        unheard |= {(performer, album) for album in rng.sample(spare, min(len(spare), 1 + len(sizes) // 10))}

    def role(take: Take) -> str:
        if take.performer in strangers:
            return "stranger"
        if take.context == "trio" and take.performer in no_trio:
            return "trio"
        return "album" if (take.performer, take.album or take.recording) in unheard else take.split

    return [role(take) for take in takes]
