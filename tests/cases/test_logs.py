"""Each tool's export. The files under files/logs were written by the real libraries; see the README there."""

import csv
import json
import os
import random
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest

import evalkit as ek

SAMPLES = Path(__file__).parent / "files" / "logs"
REAL = [
    "genai.json",
    "genai_events.jsonl",
    "openinference.json",
    "langfuse_sdk.json",
    "langsmith.jsonl",
    "braintrust.jsonl",
]
SYSTEM = {"role": "system", "content": "Be brief."}
LOOKUP = {"name": "find_order", "arguments": {"order_id": "A17"}, "result": '{"status": "shipped"}'}
CALL = {"id": "c1", "type": "function", "function": {"name": "find_order", "arguments": '{"order_id": "A17"}'}}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def lines(rows, name="log.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def rows_of(name):
    return [json.loads(line) for line in (SAMPLES / name).read_text(encoding="utf-8").splitlines()]


def as_csv(rows, name="log.csv"):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(
            {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in row.items()} for row in rows
        )
    return name


@pytest.mark.parametrize("name", REAL)
def test_one_app_traced_by_each_library_gives_the_same_cases(name):
    order, tent, crash = cases = ek.load_cases(SAMPLES / name)
    assert [case.input for case in cases] == [
        [SYSTEM, user(text)] for text in ("Where is order A17?", "Can I return a tent?", "Please crash.")
    ]
    assert [case.get("last reply") for case in cases] == ["It shipped on Monday.", "You have 30 days.", None]
    assert (order.get("logged tool calls"), tent.get("logged tool calls")) == ([LOOKUP], [])
    assert (order.get("logged input tokens"), order.get("logged output tokens")) == (30 + 50, 8 + 6)
    assert (tent.get("logged model"), tent.get("metadata.topic")) == ("test-model-2026-01-15", "orders")
    assert "The request is too long" in crash.get("logged error")
    assert "3 traces, each a case" in repr(cases)
    assert "tool calls in 1" in cases._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize("name", ["openinference.json", "langfuse_sdk.json", "langsmith.jsonl"])
def test_retrieved_passages_and_offered_tools(name):
    order, tent, _ = ek.load_cases(SAMPLES / name)
    assert [(p["title"], p["text"]) for p in tent.get("passages")] == [("returns.md", "Returns are free for 30 days.")]
    assert order.get("tools")[0]["function"]["name"] == "find_order"


@pytest.mark.parametrize("name", ["langsmith.jsonl", "braintrust.jsonl"])
def test_order_repeats_and_container_make_no_difference(name):
    rows, version = rows_of(name), ek.load_cases(SAMPLES / name).version
    Path("page.json").write_text(json.dumps({"events": rows, "cursor": "x"}), encoding="utf-8")
    for source in (lines([*reversed(rows), *rows[:3]]), as_csv(rows), "page.json", pd.DataFrame(rows), rows):
        assert ek.load_cases(source).version == version


def test_a_trace_may_be_spread_over_the_collectors_batches():
    (export,) = rows_of("openinference.json")
    spans = [span for scope in export["resourceSpans"][0]["scopeSpans"] for span in scope["spans"]]
    health = {"traceId": "f" * 32, "spanId": "1", "name": "GET /health"}
    embeds = [{"key": "gen_ai.operation.name", "value": {"stringValue": "embeddings"}}]
    indexing = {"traceId": "e" * 32, "spanId": "2", "attributes": embeds}
    cases = ek.load_cases(
        lines({"resourceSpans": [{"scopeSpans": [{"spans": [s]}]}]} for s in [health, indexing, *spans])
    )
    assert cases.version == ek.load_cases(SAMPLES / "openinference.json").version
    assert "Passed over 2 traces in which no model is asked" in repr(cases)


def test_spans_recorded_without_their_messages_say_what_to_switch_on():
    with pytest.raises(ek.EvalkitError, match="CAPTURE_MESSAGE_CONTENT") as caught:
        ek.load_cases(lines(rows_of("genai_events.jsonl")[:1]))
    assert "skip_bad_rows" not in str(caught.value)


def phoenix_frame():
    times = {"start_time": pd.Timestamp("2026-03-02 10:00:00Z"), "end_time": pd.Timestamp("2026-03-02 10:00:02Z")}
    shared = {"context.trace_id": "t1", "status_code": "OK", **times}
    call = {"tool_call.function.name": "find_order", "tool_call.function.arguments": '{"order_id": "A17"}'}
    asked = [
        {"message.role": "user", "message.content": "Where's A17?"},
        {"message.role": "assistant", "message.tool_calls": [call]},
        {"message.role": "tool", "message.content": '{"status": "shipped"}'},
    ]
    spans = [
        {"span_kind": "CHAIN", "attributes.input.value": "Where's A17?", "attributes.metadata": {"plan": "pro"}},
        {
            "span_kind": "RETRIEVER",
            "attributes.retrieval.documents": [{"document.content": "Two days.", "document.id": "d"}],
        },
        {
            "span_kind": "LLM",
            "attributes.llm.input_messages": asked,
            "attributes.llm.output_messages": [{"message.role": "assistant", "message.content": "It's shipped."}],
            "attributes.llm.token_count.prompt": 12,
        },
    ]
    rows = [shared | {"context.span_id": f"s{n}", "parent_id": "s0" if n else None} | s for n, s in enumerate(spans)]
    return pd.DataFrame(rows).set_index("context.span_id", drop=False)


def test_phoenixs_table_as_a_frame_csv_parquet_or_json():
    frame = phoenix_frame()
    frame.to_csv("spans.csv", index=False)
    frame.to_parquet("spans.parquet")
    frame.to_json("spans.jsonl", orient="records", lines=True, date_format="iso")
    for source in (frame, "spans.csv", "spans.parquet", "spans.jsonl"):
        (case,) = ek.load_cases(source)
        assert (case.id, case.input, case.get("last reply")) == ("t1", "Where's A17?", "It's shipped.")
        assert (case.get("logged tool calls"), case.get("passages")) == (
            [LOOKUP],
            [{"text": "Two days.", "title": "d"}],
        )
        assert (case.get("logged seconds"), case.get("logged input tokens"), case.get("metadata.plan")) == (
            2,
            12,
            "pro",
        )


def test_phoenixs_table_as_pandas_saves_it_with_its_index():
    phoenix_frame().to_csv("spans.csv")
    assert ek.load_cases("spans.csv")[0].get("last reply") == "It's shipped."


TRACE = {
    "id": "t1", "timestamp": "2026-03-02T10:00:00.000Z", "name": "chat", "userId": "u7", "sessionId": "s2",
    "input": {"question": "Where is A17?", "locale": "en"}, "output": {"answer": "Shipped."}, "tags": ["web"],
    "metadata": {"plan": "pro"}, "latency": 1.5, "totalCost": 0.002, "bookmarked": False,
}  # fmt: skip


def observation(id, type, second, **more):
    return {"id": id, "traceId": "t1", "type": type, "startTime": f"2026-03-02T10:00:0{second}Z", **more}


@pytest.mark.parametrize("write", [lines, as_csv])
def test_langfuse_traces_alone_tell_nothing_of_tool_calls(write):
    (case,) = cases = ek.load_cases(write([TRACE | {"expected": "Shipped."}]))
    assert (case.id, case.input, case.expected, case.get("arguments.locale")) == (
        "t1",
        "Where is A17?",
        "Shipped.",
        "en",
    )
    assert (case.get("logged cost"), case.get("logged seconds"), case.get("user")) == (0.002, 1.5, "u7")
    assert "logged tool calls" not in cases.columns
    assert ek.run(ek.Workload("w", cases=cases, graders=["exact"]), ek.Recorded("output")).score.passed == 1


def test_one_langfuse_trace_with_its_observations_and_scores():
    def generation(id, second, asked, said, cost):
        usage = {"input": 10, "input_cached_tokens": 5, "output": 2, "total": 17}
        return observation(
            id, "GENERATION", second, input=asked, output=said, usageDetails=usage, totalCost=cost, model=id
        )

    observations = [
        observation("o1", "TOOL", 1, name="find_order", input={"order_id": "A17"}, level="ERROR", statusMessage="Down"),
        generation("writer", 2, [SYSTEM, user("Context: none. Where is A17?")], assistant("Shipped."), 0.001),
        generation("checker", 3, [user("Is this safe? Shipped.")], assistant("safe"), 0.0005),
    ]
    scores = [{"name": "thumbs", "value": 0, "comment": "Wrong"}, {"name": "mood", "value": 2, "stringValue": "cross"}]
    Path("t.json").write_text(json.dumps({"trace": TRACE, "observations": observations, "scores": scores}), "utf-8")
    (case,) = ek.load_cases("t.json")
    assert (case.input, case.get("asked")) == ([SYSTEM, user("Context: none. Where is A17?")], "Where is A17?")
    assert (case.get("logged model"), case.get("logged input tokens"), case.get("logged cost")) == (
        "writer",
        30,
        0.0015,
    )
    assert case.get("logged tool calls") == [LOOKUP | {"result": "Down", "failed": True}]
    assert case.get("feedback") == {"thumbs": 0, "thumbs comment": "Wrong", "mood": "cross"}


def test_langfuse_blob_storage_and_a_price_that_it_does_not_know():
    row = {
        "id": "o",
        "trace_id": "t",
        "type": "GENERATION",
        "start_time": "2026-03-02 10:00:00.000000",
        "total_cost": 0,
    }
    (case,) = ek.load_cases([row | {"input": json.dumps([user("Hi")]), "output": '{"intent": "greeting"}'}])
    assert (case.input, case.get("last reply"), case.get("logged cost")) == ("Hi", '{"intent": "greeting"}', None)
    assert case.get("logged time") == "2026-03-02T10:00:00Z"


def test_langchains_own_messages_and_langsmiths_feedback():
    def message(kind, content, **more):
        return {
            "lc": 1,
            "type": "constructor",
            "id": ["langchain", f"{kind}Message"],
            "kwargs": {"content": content, **more},
        }

    asked = [
        message("Human", "Where is A17?"),
        message("AI", "", tool_calls=[{"name": "find_order", "args": {"order_id": "A17"}, "id": "c"}]),
        message("Tool", '{"status": "shipped"}', tool_call_id="c"),
    ]
    call = {"id": "b", "run_type": "llm", "inputs": {"messages": [asked]}, "total_cost": "0.25"}
    call["outputs"] = {"generations": [[{"text": "Shipped.", "message": message("AI", "Shipped.")}]]}
    root = {"id": "a", "run_type": "chain", "inputs": {"messages": asked[:1]}, "child_runs": [call]}
    root |= {
        "outputs": {"messages": [*asked, message("AI", "Shipped.")]},
        "feedback_stats": {"ok": {"n": 2, "avg": 0.5}},
    }
    (case,) = ek.load_cases(lines([root]))
    assert (case.input, case.get("last reply"), case.get("logged tool calls")) == (
        "Where is A17?",
        "Shipped.",
        [LOOKUP],
    )
    assert (case.get("feedback.ok"), case.get("logged cost")) == (0.5, 0.25)


def test_a_scorers_call_is_not_the_reply_and_a_call_traced_twice_counts_once():
    root, *rest = rows = [row for row in rows_of("braintrust.jsonl") if "A17" in json.dumps(row["input"])]
    scorer = root | {"span_id": "s", "span_parents": [root["span_id"]], "span_attributes": {"type": "score"}}
    judged = rest[-1] | {"span_id": "j", "span_parents": ["s"], "input": [user("Grade this.")]}
    inner = rest[-1] | {"span_id": "i", "span_parents": [rest[-1]["span_id"]]}
    assert ek.load_cases([*rows, scorer, judged, inner]).version == ek.load_cases(rows).version


def completion(message, finish="stop"):
    usage = {"prompt_tokens": 9, "completion_tokens": 3}
    return {
        "model": "m-1",
        "created": 1772445600,
        "choices": [{"message": message, "finish_reason": finish}],
        "usage": usage,
    }


def test_openai_requests_beside_their_responses():
    def request(text):
        return {"model": "m", "messages": [user(text)]}

    steps = [{"type": "reasoning", "summary": []}, {"type": "function_call", "call_id": "c", **CALL["function"]}]
    cases = ek.load_cases(
        lines(
            [
                {"request": request("a"), "response": completion(assistant("Half a"), "length"), "latency_ms": 250},
                {
                    "custom_id": "b",
                    "body": request("b"),
                    "response": {"body": completion({**assistant(None), "tool_calls": [CALL]})},
                },
                {"request": {"model": "m", "instructions": "Be brief.", "input": "c"}, "response": {"output": steps}},
                {"request": request("d"), "response": {"error": {"message": "Overloaded"}}},
                {"messages": [user("e")], "response": completion(assistant("E")), "response_cost": 0.01},
            ]
        )
    )
    assert [case.input for case in cases] == ["a", "b", [SYSTEM, user("c")], "d", "e"]
    assert [len(case.get("logged tool calls")) for case in cases] == [0, 1, 1, 0, 0]
    run = ek.run(ek.Workload("w", cases=cases, graders=[ek.graders.Pattern("E")]), ek.Recorded("last reply"))
    results = run.results
    assert results.outcome.tolist() == ["fail", "fail", "fail", "error", "pass"]
    assert (results.cause[0], results.latency_s[0], results.input_tokens[0], results.cost_usd[4]) == (
        "cut_off",
        0.25,
        9,
        0.01,
    )


def test_a_batchs_output_alone_says_what_is_missing():
    with pytest.raises(ek.EvalkitError, match="Put each request beside its response"):
        ek.load_cases([{"custom_id": "a", "response": {"body": completion(assistant("A"))}}])


@pytest.mark.parametrize(
    "row",
    [
        {
            "id": "1",
            "timestamp": "2026-03-02",
            "input": "Hi",
            "output": "Yo",
            "user_id": "u",
            "session_id": "s",
            "tags": "a",
        },
        {"id": "1", "trace_id": "t", "span_id": "s", "input": "Hi", "output": "Yo", "metadata": {"a": 1}},
        {"id": "1", "request": "Hi", "response": "Yo", "model": "m"},
        {"id": "1", "span_id": "s", "root_span_id": "s", "input": "Hi", "expected": "Yo"},
    ],
)
def test_a_table_that_only_resembles_a_log_is_read_as_it_stands(row):
    cases = ek.load_cases([row])
    assert (cases[0].input, "last reply" in cases.columns) == ("Hi", False)


def test_naming_the_exports_own_columns_reads_it_as_a_plain_table():
    assert ek.load_cases([TRACE], columns={"input": "input.locale"})[0].input == "en"
    assert ek.load_cases([TRACE], columns={"expected": "output"})[0].expected == {"answer": "Shipped."}
    assert ek.load_cases([TRACE], columns={"expected": "last reply"})[0].expected == "Shipped."


@pytest.mark.parametrize("name", ["kept.jsonl", "kept.csv", "kept.xlsx"])
def test_a_log_is_never_written_to_but_its_cases_can_be_saved(name):
    cases = ek.load_cases(lines(rows_of("langsmith.jsonl")))
    with pytest.raises(ek.EvalkitError, match="holds something else"):
        cases.save("log.jsonl")
    cases.save(name)
    workload = ek.Workload("w", cases=name, graders=[ek.graders.Trajectory(required=["find_order"])])
    run = ek.run(workload, ek.Recorded("last reply"))
    assert run.results.outcome.tolist() == ["pass", "fail", "error"]
    assert run.slices("metadata.topic")["slice"].tolist() == ["orders"]


def test_the_tools_that_were_on_offer_can_be_offered_again(provider):
    cases = ek.load_cases(SAMPLES / "langsmith.jsonl")
    ek.run(ek.Workload("w", cases=cases[:2], tools="tools"), provider.model(), concurrency=1)
    assert [len(call.body.get("tools", ())) for call in provider.calls] == [1, 0]


def test_current_conventions_for_tools_retrieval_and_instructions():
    def span(number, operation, **attributes):
        named = {f"gen_ai.{key.replace('__', '.')}": json.dumps(value) for key, value in attributes.items()}
        ids = {"context": {"trace_id": "t", "span_id": f"s{number}"}, "start_time": f"2026-03-02T10:00:0{number}Z"}
        return ids | {"name": f"{operation} find_order", "attributes": {"gen_ai.operation.name": operation, **named}}

    def said(role, text):
        return [{"role": role, "parts": [{"type": "text", "content": text}]}]

    told = [{"type": "text", "content": "Be brief."}]
    (case,) = ek.load_cases(
        [
            span(1, "retrieval", retrieval__documents=[{"id": "d", "content": "Two days.", "score": 0.5}]),
            span(
                2, "execute_tool", tool__call__arguments={"order_id": "A17"}, tool__call__result={"status": "shipped"}
            ),
            span(
                3,
                "chat",
                system_instructions=told,
                input__messages=said("user", "A17?"),
                output__messages=said("assistant", "[]"),
            ),
        ]
    )
    assert (case.input, case.get("last reply"), case.get("logged tool calls")) == (
        [SYSTEM, user("A17?")],
        "[]",
        [LOOKUP],
    )
    assert case.get("passages") == [{"text": "Two days.", "title": "d", "score": 0.5}]


@pytest.mark.parametrize("name", REAL)
def test_a_value_of_the_wrong_kind_anywhere_gives_cases_or_a_message(name):
    def places(value):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield value, key
            yield from places(item) if isinstance(item, dict | list) else ()

    rng, loaded = random.Random(name), 0
    for _ in range(int(os.environ.get("EVALKIT_FUZZ_EXAMPLES", "15"))):
        rows = rows_of(name)
        for holder, key in rng.sample(list(places(rows)), 8):
            holder[key] = rng.choice([None, "", "[1]", -1, 1e300, True, [], [[None]], {"role": {}}, {"0": []}])
        with suppress(ek.EvalkitError):
            loaded += len(ek.load_cases(rows, skip_bad_rows=True))
    assert loaded


def test_a_cost_and_a_time_that_passed_through_a_spreadsheet():
    (case,) = ek.load_cases(as_csv([TRACE | {"latency": "1,5", "totalCost": "$0.002"}]))
    assert (case.get("logged seconds"), case.get("logged cost")) == (1.5, 0.002)


def test_a_shared_system_prompt_makes_no_near_duplicates():
    long = {"role": "system", "content": "Follow the shop's policy at all times. " * 30}
    cases = ek.load_cases([{"messages": [long, user(text)]} for text in ("Where is A17?", "Can I return a tent?")])
    assert "near_duplicate" not in cases.check().findings.kind.tolist()
