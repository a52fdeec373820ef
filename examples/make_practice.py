"""Write the files that the manual's examples use. Programs played all of this music, and no person did.

python -m examples.make_practice [FOLDER]
"""

import shutil
import sys
from pathlib import Path

from examples import make_continuo
from pianoprint.performance.writing import write_midi
from tests import sounds
from tests.synthetic import play

EXAMPLES = Path(__file__).parent
SECONDS = 40
NOTICE = "Everything here is synthetic. Programs played the music, and the players do not exist.\n"
CATALOGUE = """\
id,file,performer
001,tape-1.mid,Art Tatum
002,tape-2.mid,unknown
003,tape-3.mid,
"""
MARC_RECORDS = """\
<?xml version="1.0" encoding="UTF-8"?>
<collection xmlns="http://www.loc.gov/MARC21/slim">
  <record>
    <leader>00000njm a2200000 i 4500</leader>
    <controlfield tag="001">001</controlfield>
    <datafield tag="245" ind1="0" ind2="0"><subfield code="a">A synthetic tape</subfield></datafield>
  </record>
</collection>
"""


def recordings() -> dict[str, bytes]:
    def played(player: int, take: int) -> bytes:
        return write_midi(play(player, take, seconds=SECONDS))

    files, rows = {"unknown.mid": played(1, 9)}, ["path,performer,split"]
    for player in (1, 2, 3):
        for take in (1, 2, 3, 4, 5):
            path = f"recordings/Player {player}/take {take}.mid"
            files[path] = played(player, take)
            rows.append(f"{path},Player {player},{'validation' if take == 5 else 'train'}")
    for number in (1, 2, 3):
        files[f"newcomers/Player 4/take {number}.mid"] = played(4, number)
        files[f"tapes/tape-{number}.mid"] = played(number, 10)
    return files | {"recordings.csv": "\n".join([*rows, ""]).encode()}


def continuo_takes() -> dict[str, bytes]:
    """Three players of one bass line, who differ only in how they spread and hold their chords."""

    def played(player: int, take: int) -> bytes:
        touch = {"spread": 0.002 + 0.003 * player, "held": 1.05 - 0.15 * player}
        return write_midi(make_continuo.take(10 * player + take, **touch))

    files = {"takes/Scores/001.musicxml": make_continuo.score().encode(), "unknown-take.mid": played(2, 9)}
    for player in (1, 2, 3):
        for take in (1, 2, 3, 4, 5):
            files[f"takes/Performances/P{player}/P{player}_001_cembalo_{take}.mid"] = played(player, take)
    return files


def write_practice(folder: Path) -> None:
    texts = {
        "README.txt": NOTICE,
        "tapes/catalogue.csv": CATALOGUE,
        "records.xml": MARC_RECORDS,
        "ids.csv": "name,uri\nPlayer 1,https://archive.example/people/1\n",
    }
    files = recordings() | continuo_takes() | {name: text.encode() for name, text in texts.items()}
    files["tape.wav"] = sounds.encode(sounds.piano(12, player=1, take=9))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for name in ("recordings", "tapes"):
        shutil.make_archive(str(folder / name), "zip", folder / name)
    shutil.copytree(EXAMPLES, folder / "examples", ignore=shutil.ignore_patterns("*.py", "__pycache__"))


if __name__ == "__main__":
    target = Path(sys.argv[1] if sys.argv[1:] else "practice")
    if target.exists():
        sys.exit(f"{target} exists already. Delete it, or name another folder.")
    write_practice(target)
    print(f"Wrote {target}. {NOTICE}", end="")
