"""Reasoning as open models' chat templates wrap it. Each wrapper is what comes before, between and after."""

import pytest

import evalkit as ek
from evalkit.graders.reading.thinking import split_thinking

WRAPPERS = {
    "DeepSeek, Qwen, GLM": ("<think>", "</think>\n\n", ""),
    "Mistral": ("[THINK]", "[/THINK]", ""),
    "Kimi": ("◁think▷", "◁/think▷", ""),
    "Kimi K3": ("<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>", "<|close|>response<|sep|>"),
    "Seed": ("<seed:think>", "</seed:think>", ""),
    "MiniMax": ("<mm:think>", "</mm:think>", ""),
    "K2": ("<ifm|think_fast>", "</ifm|think_fast>", ""),
    "Hunyuan": ("<think:opensource>", "</think:opensource>", ""),
    "EXAONE": ("<thought>\n", "\n</thought>\n", ""),
    "Command": ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
    "Gemma": ("<|channel>thought\n", "<channel|>", "<turn|>"),
    "Apertus": ("<|inner_prefix|>", "<|inner_suffix|>", ""),
    "PLaMo": ("<|plamo:begin_think:plamo|>", "<|plamo:end_think:plamo|>", ""),
    "gpt-oss": ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>", "<|return|>"),
    "gpt-oss, special tokens dropped": ("analysis", "assistantfinal", ""),
    "Muse": (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>", "<|eot|>"),
    "Inkling": ("<|content_thinking|>", "<|end_message|><|message_model|><|content_text|>", "<|end_message|>"),
    "OpenThinker": ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>", "<|end_of_solution|>"),
}
ONLY_FOR_ANSWERS = {
    "Reka": ("<reasoning>", "</reasoning>\n", ""),
    "Granite 3.3": ("<think>", "</think><response>", "</response>"),
}
WITHOUT_AN_OPENING_MARK = {
    "a template that opens the block": ("", "</think>", ""),
    "Apriel": ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n", "\n[END FINAL RESPONSE]"),
    "Granite 3.2": ("Here is my thought process:\n", "\nHere is my response:\n", ""),
}
THOUGHT = "So the answer is 4."
CASE = ek.Case("1", "How many?", 9)


@pytest.mark.parametrize("model", WRAPPERS | ONLY_FOR_ANSWERS | WITHOUT_AN_OPENING_MARK)
def test_only_the_answer_is_read(model):
    before, between, after = (WRAPPERS | ONLY_FOR_ANSWERS | WITHOUT_AN_OPENING_MARK)[model]
    text = f"{before}{THOUGHT}{between}9{after}"
    grade = ek.graders.Number()(ek.Reply(text), CASE)
    assert (grade.reason, text[slice(*grade.detail["span"])]) == ("Read 9, as expected.", "9")
    if model not in ONLY_FOR_ANSWERS:
        assert split_thinking(text).text.strip() == "9"
        assert THOUGHT in split_thinking(text).reasoning


@pytest.mark.parametrize("model", WRAPPERS | ONLY_FOR_ANSWERS)
def test_reasoning_that_never_ends_leaves_no_answer(model):
    reply = ek.Reply((WRAPPERS | ONLY_FOR_ANSWERS)[model][0] + "So the answer is 9.")
    assert ek.graders.Number()(reply, CASE).cause == "cut_off"


@pytest.mark.parametrize(
    "text", ["Mistral writes [THINK] first.", "analysis of the data", "Use a <thought> tag.", "Done.<|im_end|>"]
)
def test_a_reply_without_reasoning_is_left_whole(text):
    assert split_thinking(text).text == text


def test_a_check_of_format_still_sees_the_tags_that_a_prompt_asks_for():
    reply = ek.Reply("<reasoning>4 + 5</reasoning><answer>9</answer>")
    assert ek.graders.Pattern("<reasoning>.+</reasoning>")(reply, CASE).passed
