from pathlib import Path

import pytest

from evalkit.errors import EvalkitError
from evalkit.workload.file import read_workload_file


def read(content):
    Path("task.yaml").write_bytes(content)
    return read_workload_file(Path("task.yaml"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_it_reads_the_same_however_an_editor_saved_it(encoding):
    settings = read("objective: Greet Zoë\r\nname: no\r\ngraders: label\r\n".encode(encoding))
    assert (settings.objective, settings.name, settings.graders) == ("Greet Zoë", "no", ["label"])


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00\x00\x00", "Save it as UTF-8"),
        (b"name: a\nprompt: {{ input }} please", "line 2"),
        (b"name: a\nname: b", "give each key once"),
        (b"- a\n- b", "not a workload file"),
        (b"attempts: many", "a whole number"),
        (b"grader: label", "Did you mean 'graders'"),
    ],
)
def test_a_broken_file_gets_advice(content, advice):
    with pytest.raises(EvalkitError, match=advice):
        read(content)
