import os
from pathlib import Path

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
