import errno
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from evalkit.errors import EvalkitError
from evalkit.files import append_lines, read_lines, shown_path, write_atomically


def test_any_text_survives_a_round_trip():
    lines = [{"text": "Zoë 京都 \u2028 \r\n \x00"}, {"text": "half a pair \ud83d"}]
    append_lines(Path("log.jsonl"), lines)
    assert read_lines(Path("log.jsonl")) == (lines, [])
    assert "京都".encode() in Path("log.jsonl").read_bytes()


def test_a_torn_line_is_reported_and_does_not_spoil_the_next():
    Path("log.jsonl").write_bytes(b'{"n": 1}\n{"n": ')
    append_lines(Path("log.jsonl"), [{"n": 3}])
    assert read_lines(Path("log.jsonl")) == ([{"n": 1}, {"n": 3}], [2])


def test_a_failed_save_says_why_and_leaves_nothing_behind():
    Path("taken").mkdir()
    with pytest.raises(EvalkitError, match="Could not save taken"):
        write_atomically(Path("taken"), b"new")
    assert [path.name for path in Path().iterdir()] == ["taken"]


@pytest.fixture
def refuse_renames(monkeypatch):
    """The next renames fail as Windows fails them. It gives the list of the waits between tries."""

    def refuse(times, winerror):
        error = PermissionError(errno.EACCES, "Access is denied")
        error.winerror = winerror
        waits, replace = [], Path.replace

        def refusing(source, target):
            if len(waits) < times:
                raise error
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", refusing)
        monkeypatch.setattr("evalkit.files.time", SimpleNamespace(sleep=waits.append))
        return waits

    Path("kept").write_bytes(b"old")
    return refuse


@pytest.mark.parametrize("winerror", [5, 32])
def test_a_file_that_windows_holds_for_a_moment_is_saved(refuse_renames, winerror):
    waits = refuse_renames(3, winerror)
    write_atomically(Path("kept"), b"new")
    assert (Path("kept").read_bytes(), len(waits)) == (b"new", 3)


@pytest.mark.parametrize(("winerror", "longest_wait"), [(32, 2), (None, 0)])
def test_a_file_that_stays_held_is_soon_reported_and_left_as_it_was(refuse_renames, winerror, longest_wait):
    waits = refuse_renames(100, winerror)
    with pytest.raises(EvalkitError, match="open in another program"):
        write_atomically(Path("kept"), b"new")
    assert sum(waits) <= longest_wait
    assert [(path.name, path.read_bytes()) for path in Path().iterdir()] == [("kept", b"old")]


@pytest.mark.skipif(os.name == "nt", reason="Links and modes need privileges on Windows.")
def test_saving_keeps_a_link_and_the_files_mode():
    Path("real").write_bytes(b"old")
    Path("real").chmod(0o640)
    Path("link").symlink_to("real")
    write_atomically(Path("link"), b"new")
    assert (Path("link").is_symlink(), Path("real").read_bytes()) == (True, b"new")
    assert Path("real").stat().st_mode & 0o777 == 0o640


def test_shown_paths_never_name_the_home_folder():
    assert shown_path(Path.cwd() / "runs" / "a") == "runs/a"
    assert shown_path(Path.home() / "elsewhere" / "a.csv") == "~/elsewhere/a.csv"
