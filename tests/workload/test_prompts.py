import random

import pytest

import evalkit as ek
from evalkit.api.workload_settings import spec_of
from evalkit.workload.prompts import build_request
from tests.support.fuzzing import examples


def messages(case, **settings):
    workload = ek.Workload("w", cases=[case], **settings)
    return [
        (message["role"], message["content"])
        for message in build_request(spec_of(workload), workload.cases[0]).messages
    ]


@pytest.mark.parametrize("text", ["{# note", "{{total}}", "{{ input }}", 'a < b & "c"', r"\1 \g<0> {% raw %}"])
def test_case_text_is_sent_unchanged(text):
    assert messages({"input": text, "total": "7"}, prompt="Q: {{ input }}") == [("user", f"Q: {text}")]


def test_json_braces_survive_beside_a_placeholder():
    prompt = 'Reply as {"city": "..."} or {{"a": {"b": 1}}} or {"q": {{input}}}'
    assert messages({"input": "x"}, prompt=prompt) == [("user", prompt.replace("{{input}}", "x"))]


def test_a_placeholder_takes_the_files_own_header_in_any_case_and_spacing():
    case = {"Question": "why?", "Order No": "007", "note": None}
    assert messages(case, prompt="{{ Question }}|{{input}}|{{ order_no }}|{{ note }}") == [("user", "why?|why?|007|")]


@pytest.mark.parametrize("setting", ["prompt", "system"])
def test_a_misspelt_placeholder_suggests_the_column(setting):
    with pytest.raises(ek.EvalkitError, match=r"uses {{ qustion }}.*Did you mean 'question'"):
        messages({"question": "why?"}, **{setting: "{{ qustion }}"})


def test_options_are_lettered():
    assert messages({"input": "?", "choices": ["x", "y"]}, prompt="{{ choices }}") == [("user", "A. x\nB. y")]


def test_examples_are_turns_between_the_system_prompt_and_the_case():
    sent = messages(
        {"input": "c", "tone": "kind"}, system="Be {{ tone }}.", prompt="<{{ input }}>", examples=[("a", "b")]
    )
    assert sent == [("system", "Be kind."), ("user", "<a>"), ("assistant", "b"), ("user", "<c>")]


def test_an_example_needs_an_answer():
    with pytest.raises(ek.EvalkitError, match="Example 2 has no answer"):
        messages({"input": "c"}, examples=[{"input": "a", "expected": "b"}, {"input": "z"}])


def test_a_conversation_is_sent_whole_with_the_prompt_around_its_last_question():
    turns = [("system", "s"), ("user", "one"), ("assistant", "two"), ("user", "three")]
    case = {"input": [{"role": role, "content": text} for role, text in turns]}
    assert messages(case) == turns
    assert messages(case, prompt="{{ input }}!", examples=[("a", "b")]) == [
        *(turns[0], ("user", "a!"), ("assistant", "b")),
        *(*turns[1:3], ("user", "three!")),
    ]


@pytest.mark.parametrize(
    ("prompt", "warning"),
    [
        ("Hello", "no placeholder"),
        ("{{ input }} {{ expected }}", "shows the expected answer"),
        ("{{ id }}", "does not show the input"),
    ],
)
def test_a_prompt_that_cannot_be_meant_is_flagged_on_the_card(prompt, warning):
    workload = ek.Workload("w", cases=[{"input": "a", "expected": "b"}], prompt=prompt, graders="exact")
    assert warning in repr(ek.run(workload, ek.Recorded("input")))


def test_any_template_is_filled_once_or_refused_plainly():
    chance = random.Random(3)
    pieces = ["{", "}", "{{", "}}", " ", "input", "{{ input }}", "note", '"', "\n", "\\", "é", "%", "#"]
    cases, value = ek.load_cases([{"input": "«{{ note }}»", "note": "leak"}]), "«{{ note }}»"
    filled = 0
    for _ in range(examples(2000)):
        prompt = "".join(chance.choices(pieces, k=chance.randint(1, 9)))
        try:
            workload = ek.Workload("w", cases=cases, prompt=prompt)
        except ek.EvalkitError:
            continue
        sent = build_request(spec_of(workload), cases[0]).messages[0]["content"]
        assert sent.count("«") == sent.count(value) >= prompt.count("{{ input }}")
        filled += value in sent
    assert filled > 100


@pytest.mark.parametrize(
    ("case", "prompt", "warned"),
    [
        ({"input": [{"role": "user", "content": "Hi"}]}, "{{ topic }}", True),
        ({"Question": "Hi"}, "{{ topic }} {{ question }}", False),
    ],
)
def test_the_input_counts_as_shown_under_its_own_header_but_not_for_being_a_conversation(case, prompt, warned):
    workload = ek.Workload("w", cases=[case | {"topic": "tax"}], prompt=prompt)
    assert ("does not show the input" in workload._html()) == warned


def test_examples_that_lack_a_column_of_the_prompt_say_how_to_give_it():
    with pytest.raises(ek.EvalkitError, match="as dicts with the cases' columns"):
        ek.Workload("w", cases=[{"input": "a", "topic": "t"}], prompt="{{ topic }} {{ input }}", examples=[("b", "c")])
