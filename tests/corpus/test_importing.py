import json
import shutil
import stat
from collections import Counter, defaultdict
from zipfile import ZipFile, ZipInfo

import numpy as np
import pytest

from pianoprint.corpus import read_corpus
from pianoprint.corpus.duplicates import find_copies
from pianoprint.corpus.importing import import_corpus
from pianoprint.corpus.splits import folds, is_held_out
from pianoprint.errors import InputError, LimitError, NotFoundError
from pianoprint.limits import Limits
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import read_recording
from pianoprint.performance.writing import write_midi
from pianoprint.store.corpora import Corpora


def rows(seed, notes=400):
    dice = np.random.default_rng(seed)
    onset = np.cumsum(dice.uniform(0.05, 0.3, notes)).round(3)
    return np.column_stack((onset, onset + 0.04, dice.integers(40, 90, notes), dice.integers(40, 99, notes)))


def midi(table):
    return write_midi(Performance.from_rows(table))


def take(seed, notes=400):
    return midi(rows(seed, notes))


TWO = {f"{name}/{n}.mid": take(base + n) for name, base in (("Ann", 0), ("Bo", 10)) for n in range(3)}
LISTING = "file;pianist\n" + "".join(f"{name};{name.split('/')[0]}\n" for name in TWO)


def folder(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return root


def zipped(path, files):
    with ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def imported(path, **limits):
    return import_corpus(path, limits=Limits(**limits))


def findings(corpus):
    return {(d.file, d.of, d.kind, d.outcome) for d in corpus.report.duplicates}


def test_every_layout_of_one_corpus_gives_the_same_recordings_and_hash(tmp_path):
    flat = {f"{n}.MID": data for n, data in enumerate(reversed(TWO.values()))}
    labels = [name.split("/")[0] for name in reversed(TWO)]
    table = "path,performer\n" + "".join(f"C:\\tapes\\{n}.mid,{name}\n" for n, name in enumerate(labels))
    guesses = "file,performer,probability_1\nAnn/0.mid,Art Tatum,0.4\n"
    forms = [
        folder(
            tmp_path / "plain", TWO | {"results.csv": guesses, "Ann/notes.csv": "file,pianist\nx.mid,Cy\n"}
        ),
        folder(tmp_path / "listed", TWO | {"list.csv": LISTING}) / "list.csv",
        zipped(tmp_path / "bare.zip", TWO),
        zipped(
            tmp_path / "mac.zip", {f"tapes/{n}": d for n, d in TWO.items()} | {"__MACOSX/tapes/._0.mid": "x"}
        ),
        zipped(tmp_path / "windows.zip", {n.replace("/", "\\"): d for n, d in TWO.items()}),
        zipped(tmp_path / "flat.zip", {f"tapes/{n}": d for n, d in (flat | {"list.csv": table}).items()}),
    ]
    first, *others = map(imported, forms)
    assert (first.performers, len(first.recordings)) == (["Ann", "Bo"], 6)
    for other in others:
        assert other.sha256 == first.sha256
        assert [r.recording for r in other.recordings] == [r.recording for r in first.recordings]
    relabelled = {name.replace("Bo/", "Cy/"): data for name, data in TWO.items()}
    assert imported(zipped(tmp_path / "cy.zip", relabelled)).sha256 != first.sha256


def test_bad_files_and_thin_performers_are_reported_and_the_rest_go_on(tmp_path):
    more = {"Ann/bad.mid": "RIFF", "stray.mid": take(30), "Cy/1.mid": take(31), "Di/1.mid": take(32, 100)}
    more |= {"Di/2.mid": take(33, 100), "Ed/1.mid": take(34), "Ed/2.mid": take(35)}
    corpus = imported(folder(tmp_path, TWO | more))
    assert corpus.performers == ["Ann", "Bo", "Ed"]
    assert {fault.file for fault in corpus.report.unreadable} == {"Ann/bad.mid", "stray.mid"}
    assert [line[:15] for line in corpus.report.warnings] == [
        '"Cy" is left ou',
        '"Di" is left ou',
        '"Ed" has only 2',
    ]


def test_a_corpus_past_the_limit_on_notes_is_refused(tmp_path):
    with pytest.raises(LimitError, match="20,000 notes"):
        imported(folder(tmp_path, {f"Ann/{n}.mid": take(n) for n in range(51)}), max_notes=400)


def test_exact_copies_are_dropped_and_near_copies_share_a_group(tmp_path):
    moved = rows(1)[100:250] + np.array([7.3, 7.3, -2, 0])
    rounded = rows(2) + np.arange(400)[:, None] % 2 * np.array([0.001, 0.001, 0, 0])
    copies = {"Ann/0 copy.mid": take(0), "Ann/Live/clip.mid": midi(moved), "Ann/Best/2.mid": midi(rounded)}
    corpus = imported(folder(tmp_path, TWO | copies))
    assert findings(corpus) == {
        ("Ann/0 copy.mid", "Ann/0.mid", "same-bytes", "dropped"),
        ("Ann/1.mid", "Ann/Live/clip.mid", "near-copy", "grouped"),
        ("Ann/2.mid", "Ann/Best/2.mid", "same-notes", "dropped"),
    }
    group = {r.entry.title: r.group for r in corpus.recordings if r.entry.performer == "Ann"}
    assert len(corpus.recordings) == 7
    assert group["clip"] == group["1"] != group["0"]


def test_a_copy_under_two_performers_is_dropped_from_both(tmp_path):
    corpus = imported(folder(tmp_path, TWO | {"Bo/hers.mid": midi(rows(0) + np.array([0, 0, 5, 0]))}))
    assert Counter(r.entry.performer for r in corpus.recordings) == {"Ann": 2, "Bo": 3}
    assert [d.outcome for d in corpus.report.duplicates] == ["two-performers"]


def test_a_copy_of_held_out_music_leaves_training(tmp_path):
    files = {f"train/{name}": data for name, data in TWO.items()} | {"Test/Ann/x.mid": midi(rows(0)[:90])}
    corpus = imported(folder(tmp_path, files))
    held = {r.entry.title: is_held_out(r.entry) for r in corpus.recordings if r.entry.performer == "Ann"}
    assert held == {"x": True, "1": False, "2": False}


@pytest.mark.parametrize("seed", range(5))
def test_a_rough_copy_is_found_but_the_same_tune_played_again_is_not(seed):
    dice, original = np.random.default_rng(seed), rows(seed)
    heard = original + np.outer(dice.normal(0, 0.008, 400), [1, 1, 0, 0]) + np.array([3, 3, seed, 0])
    again = original + np.outer(np.cumsum(dice.normal(0, 0.02, 400)), [1, 1, 0, 0])
    [copy] = find_copies([Performance.from_rows(t) for t in (original, again, heard[dice.random(400) > 0.1])])
    assert (copy.first, copy.second, copy.semitones, round(copy.lag, 1)) == (0, 2, seed, 3)


def test_sixteen_pianists_playing_the_same_pieces_are_no_copies(reference):
    files = sorted((reference / "data/continuo/vienna4x22/midi").glob("*.mid"))
    assert len(files) == 64
    assert find_copies([read_recording(file.read_bytes()).struck for file in files]) == []


def test_two_real_transcriptions_are_copies(reference):
    files = sorted((reference / "data/pijama/midi").glob("*/*/*/*.midi"))[::200]
    files += [reference / "data/pijama/midi_kong" / "/".join(file.parts[-4:]) for file in files]
    copies = find_copies([read_recording(file.read_bytes()).struck for file in files])
    assert [(copy.first, copy.second) for copy in copies] == [(n, n + 12) for n in range(12)]


def test_folds_keep_albums_whole_and_spread_each_performer(tmp_path):
    files = {f"Ann/Album {n % 6}/{n}.mid": take(n, 100) for n in range(12)}
    files |= {f"Bo/Only/{n}.mid": take(n, 100) for n in range(20, 26)}
    files["Bo/Only/higher.mid"] = midi(rows(20, 100) + np.array([0, 0, 1, 0]))
    recordings = imported(folder(tmp_path, files)).recordings
    chosen = folds(recordings, 3, seed=1)
    sides = defaultdict(list)
    for recording, fold in zip(recordings, chosen, strict=True):
        for label in (recording.entry.performer, recording.entry.album, recording.entry.title):
            sides[label].append(fold)
    assert all(len(set(sides[f"Album {n}"])) == 1 for n in range(6))
    assert sorted(Counter(sides["Ann"]).values()) == [4, 4, 4]
    assert sorted(Counter(sides["Bo"]).values()) == [2, 2, 3]
    assert sides["higher"] == sides["20"]
    assert folds(recordings[::-1], 3, seed=1) == chosen[::-1] != folds(recordings[::-1], 3, seed=2)


@pytest.mark.parametrize("present", [("midi",), ("data/midi_kong",), ("midi", "midi_kong")])
@pytest.mark.parametrize("store", [folder, zipped])
def test_pijama_is_read_with_whichever_transcriptions_there_are(tmp_path, present, store):
    ann, namesake = (f"{c * 8}-0000-0000-0000-{c * 12}" for c in "ba")
    table = "artist,album,midi_filepath,performance_start_sec,performance_end_sec,split,mb_artist_id\n"
    files = {}
    for n, who in enumerate((namesake, ann, f"{ann}/{'c' * 8}{ann[8:]}")):
        table += f"Ann,One,data/midi/live/Ann/One/{n}.midi,10,50,{'val' if n else 'train'},{who}\n"
        files |= {f"{name}/live/Ann/One/{n}.midi": take(n) for name in present}
    corpus = imported(store(tmp_path / ("p.zip" if store is zipped else "p"), files | {"pijama.csv": table}))
    assert (len(corpus.recordings), corpus.report.held_out, corpus.report.warnings) == (3, 2, [])
    for recording in corpus.recordings:
        assert recording.entry.uri == f"https://musicbrainz.org/artist/{ann}"
        assert present[-1] + "/" in recording.entry.path.as_posix()
        assert len(recording.versions) == len(present) - 1
        assert 10 <= recording.notes.onset[0] < 10.4 < 49.6 < recording.notes.onset[-1] < 50


def test_tracks_take_their_labels_from_metadata_with_nan_in_it(tmp_path):
    trio = {"pianist": "Ann", "album_name": "One", "tempo": float("nan"), "musicians": {"bassist": "Bo"}}
    solo = {"pianist": "Ann", "album_name": float("nan"), "musicians": {"bassist": float("nan")}}
    files = {}
    for n, metadata in enumerate((json.dumps(trio), json.dumps(solo), '{"pianist": NaN}', "{")):
        files |= {f"data/raw/x/{n}/piano_midi.mid": take(n), f"data/raw/x/{n}/metadata.json": metadata}
    corpus = imported(zipped(tmp_path / "archive.zip", files))
    assert {(r.entry.album, r.entry.context) for r in corpus.recordings} == {("One", "trio"), ("", "solo")}
    assert [fault.file[11] for fault in corpus.report.unreadable] == ["2", "3"]


def test_the_real_data_sets_are_read_as_downloaded(reference):
    solos, trios = (read_corpus(reference / "data" / name) for name in ("pijama", "trio-coarse"))
    assert Counter((e.context, len(e.versions)) for e in solos + trios) == {
        ("solo", 1): 2339,
        ("trio", 0): 784,
    }


def test_a_zip_reaches_no_file_outside_it(tmp_path):
    outside = folder(tmp_path, {"secret.mid": take(50)}) / "secret.mid"
    link = ZipInfo("link.mid")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    table = LISTING + f"{outside};Ann\n../secret.mid;Ann\nsecret.mid;Ann\nlink.mid;Ann\n"
    corpus = imported(zipped(tmp_path / "c.zip", TWO | {"list.csv": table, link: str(outside)}))
    assert len(corpus.recordings) == 6
    assert [fault.cause for fault in corpus.report.unreadable] == ["no-file"] * 3 + ["not-midi"]


@pytest.fixture
def corpora(tmp_path):
    corpora = Corpora(tmp_path / "home", Limits(max_zip_bytes=100_000))
    corpora.put("Mine", zipped(tmp_path / "two.zip", TWO))
    return corpora


def stored(tmp_path):
    return sorted(path for path in tmp_path.glob("home/**/*") if path.is_file())


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (TWO | {"../../../../out.mid": take(1)}, "bad-zip"),
        (TWO | {"Ann/big.mid": bytes(100_000)}, "zip-too-large"),
        ({"Ann/1.mid": "no", "Bo/1.mid": take(1)}, "empty-corpus"),
        ({"1.mid": take(1), "list.csv": "a,b\n"}, "no-header"),
    ],
)
def test_a_failed_upload_leaves_the_old_corpus_and_nothing_else(tmp_path, corpora, files, cause):
    before = stored(tmp_path)
    with pytest.raises(InputError) as refusal:
        corpora.put("mine", zipped(tmp_path / "bad.zip", files), replace=True)
    assert refusal.value.cause == cause
    assert stored(tmp_path) == before
    assert [(c.name, c.recordings, c.performers) for c in corpora.list()] == [("Mine", 6, 2)]


def test_a_header_that_understates_a_size_is_not_believed(tmp_path, corpora):
    with ZipFile(tmp_path / "lie.zip", "w", 8) as archive:
        for name, data in (TWO | {"Ann/bomb.mid": take(5) + bytes(10**7)}).items():
            archive.writestr(name, data)
        archive.getinfo("Ann/bomb.mid").file_size = 1000
    [fault] = corpora.put("lie", tmp_path / "lie.zip").unreadable
    assert (fault.file, fault.cause) == ("Ann/bomb.mid", "bad-zip")


def test_a_pinned_corpus_outlasts_its_name_until_it_is_released(tmp_path, corpora):
    first, pinned = corpora.describe("mine").sha256, corpora.pin("mine", "job/1")
    more = zipped(tmp_path / "more.zip", TWO | {"Bo/9.mid": take(99)})
    assert corpora.put("mine", more, replace=True).sha256 != first
    corpora.delete("mine")
    assert corpora.pin("mine", "job/1") == pinned
    assert imported(pinned).sha256 == first
    with pytest.raises(NotFoundError):
        corpora.pin("mine", "job/2")
    corpora.release("job/1")
    assert {path.name for path in stored(tmp_path)} <= {"lock", "last-deletion"}


def test_a_corpus_added_from_disk_stands_alone(tmp_path, corpora):
    table = "path,performer,end\n" + "".join(
        f"../music/{name},={name[:2]},60.5\n" for name in [*TWO, "Bo/x.mid"]
    )
    folder(tmp_path, {f"music/{name}": data for name, data in TWO.items()} | {"lists/a.csv": table})
    expected = imported(tmp_path / "lists/a.csv").sha256
    assert len(corpora.add("disk", tmp_path / "lists/a.csv").unreadable) == 1
    shutil.rmtree(tmp_path / "music")
    assert imported(corpora.pin("disk", "job")).sha256 == expected
