import os
import zipfile

import pytest

from pianoprint.errors import LimitError
from pianoprint.io.files import find_recordings, read_sources
from pianoprint.limits import Limits


def read(*paths, **limits):
    limits = Limits(**limits)
    return [
        (source.name, data)
        for source, data in read_sources(find_recordings(paths, limits=limits)[0], limits=limits)
    ]


def zipped(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_a_zip_gives_its_midi_in_order_of_name_without_litter(tmp_path):
    members = {"b\\2.MID": b"2", "a/1.smf": b"1", "__MACOSX/a/1.smf": b"", "a/._1.smf": b"", "c.txt": b""}
    path = zipped(tmp_path / "t.ZIP", members)
    assert read(path) == [(f"{path}/a/1.smf", b"1"), (f"{path}/b/2.MID", b"2")]


def test_utf8_names_without_the_flag_keep_their_accents(tmp_path):
    path = zipped(tmp_path / "t.zip", {"AndrXX.mid": b"1"})
    path.write_bytes(path.read_bytes().replace(b"XX", "é".encode()))
    assert read(path) == [(f"{path}/André.mid", b"1")]


@pytest.mark.parametrize(
    ("limit", "named"),
    [({"max_zip_files": 2}, "MAX_ZIP_FILES"), ({"max_zip_bytes": 2999}, "MAX_ZIP_BYTES")],
)
def test_a_zip_past_a_limit_is_refused_whole(tmp_path, limit, named):
    path = zipped(tmp_path / "t.zip", {f"{n}.mid": bytes(1000) for n in range(3)})
    ((_, error),) = read(path, **limit)
    assert isinstance(error, LimitError)
    assert named in str(error)
    assert len(read(path, max_zip_files=3, max_zip_bytes=3000)) == 3


def test_a_large_file_is_refused_loose_or_zipped(tmp_path):
    (tmp_path / "big.mid").write_bytes(bytes(101))
    path = zipped(tmp_path / "t.zip", {"big.mid": bytes(101), "fits.mid": bytes(100)})
    found = [data for _, data in read(tmp_path / "big.mid", path, max_midi_bytes=100)]
    assert [type(data) for data in found] == [LimitError, LimitError, bytes]


def test_a_damaged_member_fails_alone(tmp_path):
    path = zipped(tmp_path / "t.zip", {"a.mid": b"first", "b.mid": b"second"}, zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"first", b"fyrst"))
    (_, error), (_, data) = read(path)
    assert (error.cause, data) == ("bad-zip", b"second")


def test_paths_that_give_nothing_say_why(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    found = read(tmp_path / "empty", tmp_path / "cut.zip", tmp_path / "gone.mid")
    assert [error.cause for _, error in found] == ["no-midi", "bad-zip", "no-file"]


def test_linked_folders_are_followed_but_not_round_a_loop(tmp_path):
    for name in ("tapes", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "elsewhere/a.mid").write_bytes(b"1")
    (tmp_path / "tapes/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "tapes")
    assert read(tmp_path / "tapes") == [(str(tmp_path / "tapes/link/a.mid"), b"1")]


@pytest.mark.parametrize("compression", [None, zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_source_is_a_stream_that_can_go_back_and_forth(tmp_path, compression):
    data = bytes(range(256)) * 4096
    (path := tmp_path / "b.mid").write_bytes(data)
    if compression is not None:
        path = zipped(tmp_path / "t.zip", {"a.txt": b"before", "b.mid": data, "c.txt": b"after"}, compression)
    (source,), _ = find_recordings([path], limits=Limits())
    with source.open() as file:
        assert file.seek(0, os.SEEK_END) == 2**20
        file.seek(256 * 1000 + 7)
        assert file.read(3) == bytes([7, 8, 9])
        file.seek(-2, os.SEEK_END)
        assert file.read(100) == bytes([254, 255])
    with pytest.raises(ValueError, match="the reader's own"), source.open():
        raise ValueError("the reader's own")


def test_a_zip_that_is_deleted_while_it_is_read_loses_no_file(tmp_path):
    path = zipped(tmp_path / "t.zip", {"a.mid": b"first", "b.mid": b"second"})
    files = read_sources(find_recordings([path], limits=Limits())[0], limits=Limits())
    assert next(files)[1] == b"first"
    path.unlink()
    assert next(files)[1] == b"second"
