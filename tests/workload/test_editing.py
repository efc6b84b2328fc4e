from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.errors import EvalkitError
from evalkit.workload.editing import update_workload_file
from evalkit.workload.file import read_workload_file

pytestmark = pytest.mark.slow

WRITTEN = """\
# Ours, since March.
name:   tickets    # as in the report
cases: 'tickets.csv'

# What we ask.
prompt: |-
    Which team?
    # not a comment
    {{ input }}

# How it is graded.
graders:
- label

# The shortlist.
models:
  - name: openai/gpt-4o-mini  # cheap
    temperature: 0  # steady
    extra_body: {store: false}
  - {name: local}  # baseline

# Three is enough.
attempts: 3
# The end.
"""
COMMENTS = ["Ours", "as in the report", "What we ask", "How it is", "The shortlist", "Three is enough", "The end"]


@pytest.fixture
def file():
    path = Path("tickets.yaml")
    path.write_bytes(WRITTEN.encode())
    return path


def text_of(path):
    return path.read_bytes().decode()


def test_only_the_changed_line_differs(file):
    update_workload_file(file, {"attempts": 5, "name": "tickets"})
    assert text_of(file) == WRITTEN.replace("attempts: 3", "attempts: 5")


def test_comments_inside_a_list_stay_with_their_items(file):
    first, second = read_workload_file(file).models
    update_workload_file(file, {"models": [first | {"temperature": 1}, second, "openai/gpt-4o"]})
    changed = WRITTEN.replace("temperature: 0", "temperature: 1")
    assert text_of(file) == changed.replace("# baseline\n", "# baseline\n  - openai/gpt-4o\n")

    update_workload_file(file, {"models": [second]})
    assert "{name: local}  # baseline" in text_of(file)
    assert "cheap" not in text_of(file)


@pytest.mark.parametrize("key", ["cases", "prompt", "graders", "models", "attempts"])
def test_removing_a_key_keeps_the_comments_around_it(file, key):
    update_workload_file(file, {key: None})
    assert f"{key}:" not in text_of(file)
    assert all(comment in text_of(file) for comment in COMMENTS)


def test_a_new_key_goes_in_its_usual_place(file):
    update_workload_file(file, {"objective": "Route them."})
    assert text_of(file) == WRITTEN.replace("cases:", "objective: Route them.\ncases:")


def test_windows_line_ends_are_kept(file):
    file.write_bytes(WRITTEN.replace("\n", "\r\n").encode("utf-8-sig"))
    assert update_workload_file(file, {"system": "One.\nTwo."}).system == "One.\nTwo."
    assert text_of(file).count("\n") == text_of(file).count("\r\n")
    assert read_workload_file(file).system == "One.\nTwo."


@pytest.mark.parametrize(
    "written",
    [
        "{name: tickets, objective: old, system: old}",
        '{\n  "name": "tickets",\n  "objective": "old",\n  "system": "old"\n}',
        "name: tickets\nobjective: &same old\nsystem: *same\n",
        "---\n  name: tickets\n  objective: old\n  system: old\n...\n",
        "name: tickets\nsystem: old\nobjective: old",
    ],
)
def test_other_ways_to_write_yaml_can_be_edited(file, written):
    file.write_text(written, encoding="utf-8")
    update_workload_file(file, {"objective": "new", "attempts": 2})
    found = read_workload_file(file)
    assert (found.name, found.objective, found.system, found.attempts) == ("tickets", "new", "old", 2)


def test_a_refused_change_leaves_the_file(file):
    with pytest.raises(EvalkitError, match="'attempts' must be a whole number"):
        update_workload_file(file, {"attempts": 0})
    assert text_of(file) == WRITTEN


awkward = st.lists(st.sampled_from([*" \n\t\r#:-'\"{}|\\\x85\u2028é京😀", "no", "1.10", "null", "{{ input }}"])).map(
    "".join
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(text=awkward, rubric=awkward)
def test_any_text_reads_back_as_typed_and_the_comments_survive(tmp_path_factory, text, rubric):
    file = tmp_path_factory.mktemp("edit") / "tickets.yaml"
    file.write_bytes(WRITTEN.encode())
    graders = [{"judge": {"rubric": {rubric: rubric}}}]
    update_workload_file(file, {"prompt": text, "system": text, "graders": graders})
    found = read_workload_file(file)
    assert (found.prompt, found.system, found.graders) == (text, text, graders)
    assert all(comment in text_of(file) for comment in COMMENTS)
