import json
import threading
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import partial
from typing import Annotated, Literal

import pandas as pd
import pytest
from pydantic import Field

import evalkit as ek
from evalkit.workload.definitions import read_definitions
from evalkit.workload.tool_results import snapshot
from tests.support.provider import Answer

CASES = [{"id": "c1", "input": "Rain in Bern?"}]
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"name": "weather", "description": "Today's weather.", "parameters": SCHEMA}


def ping(state):
    return "pong"


def test_the_schema_comes_from_the_signature_and_the_docstring():
    def search(
        title: "str",
        schema: Literal["a", "b"],
        limit: Annotated[int, Field(ge=1, description="How many.")] = 5,
        *,
        state,
    ):
        """Search the shop.

        Args:
            title: The words to look
                for.
            schema (str): Which index.

        Returns:
            The hits.
        """

    assert ek.Tool(search).definition == {
        "name": "search",
        "description": "Search the shop.",
        "parameters": {
            "type": "object",
            "additionalProperties": False,
            "required": ["title", "schema"],
            "properties": {
                "title": {"type": "string", "description": "The words to look for."},
                "schema": {"type": "string", "enum": ["a", "b"], "description": "Which index."},
                "limit": {"type": "integer", "minimum": 1, "default": 5, "description": "How many."},
            },
        },
    }


def test_what_a_partial_binds_is_hidden_and_a_tool_stays_callable():
    def fetch(page: int, token: str):
        return page, token

    tool = ek.Tool(partial(fetch, token="private"))
    assert tool.name == "fetch"
    assert "private" not in json.dumps(tool.definition)
    assert tool(2) == (2, "private")


@pytest.mark.parametrize(
    "given",
    [
        WEATHER,
        [{"type": "function", "function": WEATHER}],
        [{"type": "function", **WEATHER}],
        [{"name": "weather", "description": "Today's weather.", "input_schema": SCHEMA}],
        [{"name": "weather", "description": "Today's weather.", "inputSchema": SCHEMA}],
        json.dumps([WEATHER]),
    ],
)
def test_every_usual_shape_of_definition_reads_alike(given):
    assert read_definitions(given) == [{"type": "function", "function": WEATHER}]


def test_names_and_types_that_providers_refuse_are_mended():
    properties = {"type": {"type": "tuple", "items": {"type": "float"}}, "extra": {"type": "any"}}
    [tool] = read_definitions({"name": "math.sum", "parameters": {"type": "dict", "properties": properties}})
    assert tool["function"]["name"] == "math_sum"
    assert tool["function"]["parameters"] == {
        "type": "object",
        "properties": {"type": {"type": "array", "items": {"type": "number"}}, "extra": {}},
    }


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
def test_each_case_is_offered_its_own_tools_and_nothing_is_run(provider, wire):
    clock = {"name": "clock.now"}
    cases = [
        {
            "input": "Rain?",
            "kit": json.dumps([WEATHER]),
            "expected": '{"name": "weather", "arguments": {"city": "Bern"}}',
        },
        {"input": "Time?", "kit": [clock, WEATHER], "expected": "clock.now"},
        {"input": "Hello", "kit": None, "expected": "none"},
    ]
    calls = {"Rain?": ("weather", {"city": "Bern"}), "Time?": ("clock_now", {})}
    provider.script = lambda call: (
        Answer(tool_calls=[dict(zip(("name", "arguments"), calls[call.prompt], strict=True))])
        if call.prompt in calls
        else "Hi."
    )
    run = ek.run(ek.Workload("calls", cases=cases, tools="kit", graders=["tool_calls"]), provider.model(wire))
    assert run.score.passed == 3
    offered = {c.prompt: [t.get("function", t)["name"] for t in c.body.get("tools", ())] for c in provider.calls}
    assert offered == {"Rain?": ["weather"], "Time?": ["clock_now", "weather"], "Hello": []}
    assert len(provider.calls) == 3


def test_editing_one_cases_tools_is_a_change_of_harness(provider):
    def run_with(description):
        cases = [{"input": "Hello", "expected": "none", "kit": [WEATHER | {"description": description}]}]
        return ek.run(ek.Workload("calls", cases=cases, tools="kit", graders=["tool_calls"]), provider.model())

    assert not ek.compare(run_with("Weather."), run_with("The forecast.")).inputs["same"]["harness"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"tools": "inptu"}, "Did you mean 'input'"),
        ({"tools": "input"}, "Case c1, column 'input'.*is not a tool"),
        ({"tools": [WEATHER, WEATHER]}, "Two tools are called 'weather'"),
        ({"tools": [WEATHER, ping]}, "Some of the tools are functions"),
        ({"tools": [{"name": "a", "params": SCHEMA}]}, "unknown key 'params'"),
        ({"tools": [{"name": "a", "parameters": {"city": "string"}}]}, "must be a JSON Schema object"),
        ({"tools": [{"name": "a", "parameters": {"properties": {"city": "string"}}}]}, "'properties' must be like"),
        ({"tools": [{"name": "a", "parameters": {"properties": {"n": {"type": "integr"}}}}]}, "mean 'integer'"),
        ({"tools": [lambda city: 1]}, "A lambda has no name"),
        ({"tools": [WEATHER], "step_limit": 3}, "for tools that are run"),
        ({"tools": [ping], "state": {}, "step_limit": 0}, "1 or more"),
        ({"tools": [ping], "state": threading.Lock()}, "its own state"),
        ({"tools": [ping], "state": lambda case, other: {}}, "a function of the case"),
        ({"tools": [ping], "state": {}, "graders": [{"trajectory": {"forbidden": ["pnig"]}}]}, "Did you mean 'ping'"),
    ],
)
def test_a_fault_in_the_tools_is_found_before_any_run(options, advice):
    with pytest.raises(ek.EvalkitError, match=advice):
        ek.Workload("calls", cases=CASES, **options)


def test_a_function_that_a_model_cannot_call_is_refused():
    def query(connection: threading.Thread): ...
    def total(*amounts): ...

    with pytest.raises(ek.EvalkitError, match="a type that a model can't write"):
        ek.Tool(query)
    with pytest.raises(ek.EvalkitError, match="by name"):
        ek.Tool(total)


def test_any_state_becomes_the_same_json_each_time():
    class Shop:
        def __init__(self):
            self.me, self.lock, self._secret = self, object(), 1

    @dataclass
    class Order:
        day: date
        total: Decimal

    state = {
        7: Order(date(2026, 1, 2), Decimal("1.10")),
        "tags": {"b", "a"},
        "colour": Enum("Colour", {"RED": "red"}).RED,
        "table": pd.DataFrame({"n": [1.5, None]}),
        "shop": Shop(),
    }
    assert snapshot(state) == {
        "7": {"day": "2026-01-02", "total": 1.1},
        "tags": ["a", "b"],
        "colour": "red",
        "table": [{"n": 1.5}, {"n": None}],
        "shop": {"me": "…", "lock": "<object object>"},
    }


@pytest.mark.parametrize("hint", [str, str | None, Literal["OH", "TX"], Annotated[str, Field(max_length=2)]])
def test_a_state_that_is_text_is_the_models_to_give(provider, hint):
    def sales_tax(state: hint):
        return f"6% in {state}"

    call = Answer(tool_calls=[{"name": "sales_tax", "arguments": {"state": "OH"}}])
    provider.script = lambda asked: asked.tool_results[0] if asked.tool_results else call
    run = ek.run(ek.Workload("tax", cases=CASES, tools=[sales_tax]), provider.model())
    assert run.results.reply.tolist() == ["6% in OH"]


def test_a_tool_that_takes_state_is_refused_without_one():
    with pytest.raises(ek.EvalkitError, match="'ping' takes `state`, but the workload has none"):
        ek.Workload("w", cases=CASES, tools=[ping])


def test_a_misspelt_argument_in_a_rule_is_refused_unless_the_tool_takes_any():
    rule = ek.graders.Trajectory(forbidden=[{"name": "weather", "arguments": {"cty": "Bern"}}])
    with pytest.raises(ek.EvalkitError, match=r"no argument 'cty'. Did you mean 'city'"):
        ek.Workload("w", cases=CASES, tools=[WEATHER], graders=[rule])
    for schema in (SCHEMA | {"additionalProperties": True}, {"type": "object"}):
        assert ek.Workload("w", cases=CASES, tools=[WEATHER | {"parameters": schema}], graders=[rule]).graders


@pytest.mark.parametrize(
    ("balance", "expected", "passed"),
    [
        (Decimal("12.50"), 12.5, True),
        (Decimal("12.50"), "12.50", True),
        (100.1 - 33.3, 66.8, True),
        (0.1 + 0.2 - 0.3, 0, True),
        (1_000_000.01, 1_000_000.02, False),
        (1.6e-19, 3.2e-19, False),
    ],
)
def test_money_in_the_state_is_compared_by_value(balance, expected, passed):
    reply = ek.Reply("Done.", state=snapshot({"balance": balance}))
    assert ek.graders.FinalState()(reply, ek.Case("1", "Pay.", {"balance": expected})).passed == passed
