import json
import os
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.placeholders import fill
from tests.support.cases import pairs, png, write


@pytest.mark.parametrize("asks", ["Question", "PROMPT", " text", "Input:"])
@pytest.mark.parametrize("answers", ["answer", "Expected_Answer", "label", "Target", "gold", "correctAnswer"])
def test_usual_headers_are_recognised_and_the_choice_is_shown(asks, answers):
    cases = ek.load_cases([{asks: "a", answers: "b"}])
    assert pairs(cases) == [("a", "b")]
    assert f"expected from '{answers}'" in repr(cases)
    assert fill(f"{{{{ {asks} }}}}", cases[0]) == "a"


def test_two_likely_columns_are_not_guessed_between():
    row = {"question": "a", "answer": "b", "label": "c"}
    with pytest.raises(ek.EvalkitError, match="could be 'answer' or 'label'"):
        ek.load_cases([row])
    case = ek.load_cases([row], columns={"expected": "Label"})[0]
    assert (case.expected, case.fields) == ("c", {"answer": "b"})
    assert ek.load_cases([row | {"expected answer": "d"}])[0].expected == "d"
    assert ek.load_cases([row], columns={"expected": None})[0].expected is None


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"input": "Qustion"}, "Did you mean 'Question'"),
        ({"expect": "Gold"}, "Did you mean 'expected'"),
        ({"Question": "input"}, "The role comes first"),
        ({"input": ["a", "b"]}, "one header for 'input'"),
        (["Question"], "header for each role"),
    ],
)
def test_a_wrong_mapping_gets_a_hint(columns, said):
    with pytest.raises(ek.EvalkitError, match=said):
        ek.load_cases([{"Question": "a", "Gold": "b"}], columns=columns)


def test_a_column_that_loses_its_role_is_kept():
    case = ek.load_cases([{"input": "raw", "clean": "tidy"}], columns={"input": "clean"})[0]
    assert (case.input, case.fields) == ("tidy", {"input column": "raw"})


@pytest.mark.parametrize(
    "options",
    [
        {"A": "red", "B": "blue", "C": None},
        {"Option 1": "red", "Option 2": "blue"},
        {"choice_a": "red", "choice_b": "blue"},
        {"choices": '["red", "blue"]'},
        {"choices": "['red', 'blue']"},
        {"options": "red\nblue"},
        {"options": {"A": "red", "B": "blue"}},
        {"choices": {"text": ["red", "blue"], "label": ["A", "B"]}},
    ],
)
def test_options_in_any_usual_form(options):
    case = ek.load_cases([{"input": "Sky?", **options}])[0]
    assert (case.choices, case.fields) == (["red", "blue"], {})


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({"A": "x", "B": None, "C": "z"}, "an option is blank"),
        ({"choices": "red, blue"}, "not a list of options"),
        ({"choices": "['red' 'blue']"}, "not a list of options"),
        ({"holdout": "maybe"}, "column 'holdout': 'maybe'"),
        ({"input": [{"role": "narrator", "content": "x"}]}, "from 'narrator'"),
    ],
)
def test_a_cell_that_can_not_be_read_names_its_place(cells, said):
    with pytest.raises(ek.EvalkitError, match=f"item 1.*{said}"):
        ek.load_cases([{"input": "a", **cells}])


def test_only_a_json_array_is_several_answers():
    cells = ['["a", "b"]', "a, b; c | d", "[see note]", '{"n": 1}', " ", 0, False]
    cases = ek.load_cases([{"input": str(at), "expected": cell} for at, cell in enumerate(cells)])
    assert json.dumps([case.expected for case in cases]) == json.dumps([["a", "b"], *cells[1:4], None, 0, False])


def test_an_answer_spread_over_columns_is_an_object():
    row = {"input": "a", "Total": "12", "City": None}
    assert ek.load_cases([row], columns={"expected": ["Total", "City"]})[0].expected == {"Total": "12", "City": None}
    assert ek.load_cases([row], columns={"expected": {"sum": "Total"}})[0].expected == {"sum": "12"}
    assert ek.load_cases("input,expected_total,expected_city\na,12,Lyon\n")[0].expected == {
        "total": "12",
        "city": "Lyon",
    }
    assert ek.load_cases("input,Expected team\na,billing\n")[0].expected == "billing"


def test_nested_values_can_be_mapped():
    row = {"q": {"stem": "a"}, "answers": [{"text": "x"}, {"text": "y"}], "meta": {"topic": "t"}}
    case = ek.load_cases([row], columns={"input": "q.stem", "expected": "answers.text", "topic": "meta.topic"})[0]
    assert (case.input, case.expected, case.get("topic")) == ("a", ["x", "y"], "t")


def test_special_columns():
    cases = ek.load_cases(
        'input,Hold-out,Tags,Doc\na,Yes,"x, y",d1\nb,,,d1\nc,0,"[""p, q""]",d2\n', columns={"group": "doc"}
    )
    assert [case.fields["holdout"] for case in cases] == [True, False, False]
    assert [case.fields["tags"] for case in cases] == [["x", "y"], [], ["p, q"]]
    assert [case.in_role("group") for case in cases] == ["d1", "d1", "d2"]
    assert ek.load_cases([{"input": "a", "group": "g"}])[0].in_role("group") is None


def test_made_ids_survive_reordering_relabelling_and_tagging():
    rows = [{"input": text, "expected": "x", "doc": doc} for text, doc in ("a1", "a2", "b1", "c1", "c1")]
    cases, backwards = ek.load_cases(rows), ek.load_cases(rows[::-1])
    assert len({case.id for case in cases}) == 5
    assert {case.id: case for case in cases} == {case.id: case for case in backwards}
    assert cases.version == backwards.version
    changed = ek.load_cases([row | {"expected": "y", "tags": "hard"} for row in rows[:3]])
    assert [case.id for case in changed] == [case.id for case in cases][:3]
    assert changed.version != cases[:3].version


def test_the_version_overlooks_how_headers_are_spelt():
    assert ek.load_cases("input,sent_by\na,b\n").version == ek.load_cases("Sent  By;QUESTION\nb;a\n").version


def test_made_ids_overlook_how_accents_and_spaces_were_saved():
    assert ek.load_cases([{"input": "Zoë is"}])[0].id == ek.load_cases([{"input": " Zoe\u0308\u00a0is"}])[0].id


def test_cases_and_their_frame_load_back_the_same():
    cases = ek.load_cases([{"Question": "{{total}} & {# x", "Gold": ["a"], "A": "a", "B": "b", "tags": "t", "n": 3}])
    assert list(ek.load_cases(cases.to_frame())) == list(ek.load_cases(list(cases))) == list(cases)
    assert fill("{{ Question }}", ek.load_cases(list(cases))[0]) == "{{total}} & {# x"
    assert ek.load_cases(cases, columns={"group": "n"})[0].in_role("group") == 3


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("ticket.csv", "Did you mean 'tickets.csv'"),
        (".", "it is a folder"),
        ("https://example.com/a.csv", "Download the file"),
        ({"input": "a"}, "can't be loaded from a dict"),
        (None, "can't be loaded from a NoneType"),
        ([ek.Case("1", "a"), ek.Case("1", "b")], "same id"),
    ],
)
def test_a_wrong_source_is_explained(source, said):
    write("tickets.csv", "input\na\n")
    with pytest.raises(ek.EvalkitError, match=said):
        ek.load_cases(source)


@pytest.mark.slow
def test_a_hundred_thousand_cases_load():
    text = "input,expected\n" + "".join(f"Question {n},{n % 7}\n" for n in range(100_000))
    assert len({case.id for case in ek.load_cases(write("big.csv", text))}) == 100_000


CHAT = [
    {"role": "user", "content": "Hi"},
    {"role": "assistant", "content": "Hello"},
    {"role": "user", "content": "Bye"},
]


@pytest.mark.parametrize(
    "cell",
    [
        CHAT,
        json.dumps(CHAT),
        repr(CHAT),
        [{"from": m["role"].replace("user", "human"), "value": m["content"]} for m in CHAT],
    ],
)
def test_an_input_may_be_messages(cell):
    assert ek.load_cases([{"messages": cell}])[0].input == CHAT


def test_other_lists_in_an_input_are_text():
    for text in ('[{"name": "Ana", "role": "cook"}]', "[1, 2]"):
        assert ek.load_cases([{"input": text}])[0].input == text


def test_an_export_with_a_row_per_message():
    text = "Conversation ID,Turn,Role,Message,Label\n"
    text += "c1,10,Customer,Bye,done\nc2,1,user,Help,open\nc1,1,customer,Hi,\nc1,2,Agent,Hello,\n"
    cases = ek.load_cases(text)
    assert [(case.id, case.input, case.expected) for case in cases] == [
        ("c1", CHAT, "done"),
        ("c2", [{"role": "user", "content": "Help"}], "open"),
    ]
    with pytest.raises(ek.EvalkitError, match="differ in 'Label'"):
        ek.load_cases(text.replace("Hi,", "Hi,open"))
    named = {"conversation": "T", "speaker": "Who", "input": "Said"}
    assert ek.load_cases("T,Who,Said\n1,user,Hi\n1,bot,Hello\n1,user,Bye\n", columns=named)[0].input == CHAT


def test_a_closing_reply_is_not_part_of_the_question():
    rows = [{"messages": CHAT[:2]}]
    case = ek.load_cases(rows)[0]
    assert (case.input, case.expected, case.fields) == (CHAT[:1], None, {"last reply": "Hello"})
    assert ek.load_cases(rows, columns={"expected": "last reply"})[0].expected == "Hello"


def test_a_named_file_is_read_and_hashed_into_the_version():
    write("set/scans/1.jpg", png())
    write("set/note.txt", "Zoë\r\n", "cp1252")
    path = write("set/a.csv", "input,scan\nTotal?,scans\\1.jpg\nName?,note.txt\nNone?,\n")
    cases = ek.load_cases(path)
    assert [(file.media_type, file.content) for case in cases for file in case.files.values()] == [
        ("image/png", png()),
        ("text/plain", "Zoë\n".encode()),
    ]
    write("set/scans/1.jpg", png("blue"))
    assert ek.load_cases(path).version != cases.version
    assert ek.load_cases(list(cases))[0].files["scan"].content == png()
    assert not ek.load_cases(path, columns={"files": []})[0].files


@pytest.mark.parametrize("name", ["../private/a.png", "{here}/private/a.png", "link.png"])
def test_a_file_outside_the_folder_needs_permission(name):
    write("private/a.png", png())
    path = write("set/a.csv", f"input,image\nWhat?,{name.format(here=Path.cwd())}\n")
    if name == "link.png":
        if os.name == "nt":
            pytest.skip("Links need a privilege on Windows.")
        Path("set/link.png").symlink_to(Path("private/a.png").resolve())
    with pytest.raises(ek.EvalkitError, match=r"row 2.*outside the folder.*files_under="):
        ek.load_cases(path)
    assert ek.load_cases(path, files_under="private")[0].files["image"].content == png()


@pytest.mark.parametrize(
    ("name", "said"),
    [("gone.pdf", "no file 'gone.pdf'"), ("bad.png", "not a PNG"), ("https://example.com/a.png", "web address")],
)
def test_a_file_that_can_not_be_sent_is_refused(name, said):
    write("bad.png", "not a picture")
    with pytest.raises(ek.EvalkitError, match=f"row 2, column 'image'.*{said}"):
        ek.load_cases(write("a.csv", f"input,image\nWhat?,{name}\n"))


def test_an_answer_that_looks_like_a_file_name_is_never_attached():
    write("notes.txt", "private")
    assert not ek.load_cases("input,expected,origin\nWhich file?,notes.txt,report.pdf\n")[0].files


@pytest.mark.parametrize("header", ["Holdout?", "Hold-out", "Held out", "is_holdout", "heldOut"])
def test_a_holdout_column_is_known_by_its_usual_spellings(header):
    cases = ek.load_cases([{"input": "a", header: "yes"}, {"input": "b", header: None}])
    assert [case.fields for case in cases] == [{"holdout": True}, {"holdout": False}]


def chat(times, order):
    lines = [f"c1,{time},{role},{text}" for time, role, text in zip(times, ["user", "bot", "user"], "abc", strict=True)]
    cases = ek.load_cases("\n".join(["conversation id,timestamp,role,message", *(lines[at] for at in order)]))
    return "".join(message["content"] for message in cases[0].input), "stay in the file's order" in repr(cases)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
@pytest.mark.parametrize(
    "times",
    [
        ["2/1/2026 9:05", "2/1/2026 10:05", "2/1/2026 10:07"],
        ["31/01/2026 23:59", "01/02/2026 00:01", "01/02/2026 00:02"],
        ["1/31/2026 11:59 AM", "1/31/2026 12:01 PM", "1/31/2026 1:02 PM"],
        ["2 Mar 2026 09:05", "2 Mar 2026 09:05", "2 Mar 2026 09:06"],
        ["2026-03-02T10:00:00+02:00", "2026-03-02T09:00:00Z", "2026-03-02T09:00:00.5Z"],
        ["9", "10", "11"],
    ],
)
def test_messages_follow_their_times_however_those_are_written(times, order):
    assert chat(times, order) == ("abc", False)


@pytest.mark.parametrize(
    "times", [["23:59", "0:01", "0:02"], ["1", "", "3"], ["1/2/2026 9:00", "2/1/2026 9:00", "3/1/2026 9:00"]]
)
def test_an_unclear_order_of_messages_is_said(times):
    assert chat(times, (2, 1, 0)) == ("cba", True)


def test_messages_that_were_not_joined_are_pointed_out():
    cases = ek.load_cases("conversation id,speaker,message\nc1,Anna,Hello\nc1,Bob,Hi\n")
    assert "separate cases, since 'speaker' holds 'Anna' and 'Bob'" in repr(cases)


def test_one_question_on_many_scans_keeps_its_ids_when_other_columns_change():
    rows = [{"input": "Total?", "scan": write(f"{name}.png", png()).name, "expected": name} for name in "ab"]
    noted = [row | {"notes": "checked", "expected": "c"} for row in rows]
    assert [case.id for case in ek.load_cases(noted)] == [case.id for case in ek.load_cases(rows)]


def test_file_names_never_stay_text_unnoticed():
    write("scans/a.png", png())
    assert "'Invoice' seems to name files" in repr(ek.load_cases([{"input": "Total?", "Invoice": "a.png"}]))
    with pytest.raises(ek.EvalkitError, match="no file 'missing'"):
        ek.load_cases([{"input": "Total?", "Invoice": name} for name in ("missing", "scans/a.png")])
    write("terms.docx", b"PK\x03\x04")
    with pytest.raises(ek.EvalkitError, match="Convert it"):
        ek.load_cases([{"input": "Notice period?", "Contract": "terms.docx"}])


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.txt", "What is 2 + 2?\nCapital of Peru?\n", "If row 1 is a case, add a row of headers"),
        ("a.csv", '"question,answer"\n"a,b"\n', "Text to Columns"),
        ("a.json", '[{"title": "T", "qas": [{"question": "a"}]}]', r'json_normalize\(records, "qas"\)'),
    ],
)
def test_a_missing_input_column_gets_advice_that_loses_nothing(name, content, said):
    with pytest.raises(ek.EvalkitError, match=said):
        ek.load_cases(write(name, content))


def test_an_escaped_bar_stays_in_its_markdown_cell():
    assert pairs(ek.load_cases("| question | answer |\n|---|---|\n| ls \\| wc | 3 |\n")) == [("ls | wc", "3")]


def test_text_that_yaml_cuts_at_a_hash_is_pointed_out():
    text = "- input: Zoë # a comment\n- input: 'Order #4'\n- input: Order #5 is late\n"
    assert "what follows # in line 3," in repr(ek.load_cases(write("a.yaml", text)))


def test_a_case_is_not_picked_by_text():
    with pytest.raises(ek.EvalkitError, match="to_frame"):
        ek.load_cases([{"input": "a"}])["input"]
