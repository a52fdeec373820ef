"""The default model still gives generated players the answers that release 0.2.0 gave them.

After training the model again, store its answers:

PYTHONPATH=tests python tests/attribution/test_reference_answers.py
"""

import json
from pathlib import Path

import pytest
from synthetic import play

import pianoprint
from pianoprint.performance.writing import write_midi

STORED = Path(__file__).with_name("reference_answers.json")
SECONDS = [10, 25, 60, 90, 90, 240]  # that each player plays for
# A share of each probability. Another processor's last bit can round an 8-bit value the other way:
# moving the networks' scales by a millionth moves these probabilities by up to 1%.
TOLERANCE = 0.05


def answer(player, top):
    return pianoprint.attribute(write_midi(play(player, 0, seconds=SECONDS[player])), top=top)


def summary(result):
    return {
        "model": result.model.version,
        "sha256": result.input.sha256,
        "confidence": result.confidence,
        "certainty": result.certainty,
        "ranking": {ranked.performer: ranked.probability for ranked in result.ranking},
        "segments": [segment.probability for segment in result.segments],
    }


@pytest.mark.parametrize("player", range(len(SECONDS)))
def test_answer_is_the_stored_one(player):
    stored, now = json.loads(STORED.read_text(encoding="utf-8"))[player], summary(answer(player, top=1000))
    assert now["sha256"] == stored["sha256"], "The generated file has changed, so the answers cannot agree."
    assert (now["model"], now["confidence"]) == (stored["model"], stored["confidence"])
    now["ranking"] = {name: now["ranking"][name] for name in stored["ranking"]}
    for field in ("ranking", "segments", "certainty"):
        assert now[field] == pytest.approx(stored[field], rel=TOLERANCE), field


if __name__ == "__main__":
    lines = [json.dumps(summary(answer(player, top=5))) for player in range(len(SECONDS))]
    STORED.write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")
