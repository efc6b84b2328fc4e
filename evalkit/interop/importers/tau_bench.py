"""A tau-bench results file: for each task and trial, the conversation with a simulated user and its reward."""

from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.graders.transcript import calls_of
from evalkit.interop.importers.log import Log, LoggedGrade, LoggedSample, shared_system_prompt
from evalkit.node import Node
from evalkit.types import Case, Json, Message, Reply

_CHECKS = {"r_actions": "final state", "r_outputs": "required outputs"}
_NOTES = (
    "Each input is the brief that tau-bench gave its simulated user. The agent saw only the conversation.",
    "The file does not report the model, its settings, or the agent's tokens and cost.",
)


def recognises(document: Node) -> bool:
    return all(key in document[0] for key in ("task_id", "reward", "traj"))


def read(results: Node, path: Path) -> list[Log]:
    # A trial that crashed holds no task, so the task comes from any trial that has it.
    tasks = {result["task_id"].label: result["info"]["task"] for result in results if result["info"]["task"]}
    samples = []
    for number, result in enumerate(results, start=1):
        if (name := result["task_id"].label) is None:
            raise EvalkitError(f"{path.name}: result {number} has no task_id. Have tau-bench write the file again.")
        samples.append(_sample(result, _case(name, tasks.get(name, Node()))))
    system = shared_system_prompt(samples)
    return [Log("tau-bench", "tau-bench", samples, metric="reward", system=system, notes=[*_NOTES])]


def _case(name: str, task: Node) -> Case:
    actions = [{"name": action["name"].shown, "arguments": action["kwargs"].mapping} for action in task["actions"]]
    expected = {"actions": actions, "outputs": task["outputs"].value or []} if task else None
    return Case(name, task["instruction"].text or f"Task {name}", expected)


def _sample(result: Node, case: Case) -> LoggedSample:
    turns = [_turn(turn) for turn in result["traj"] if turn["role"].text]
    messages = [turn for turn in turns if turn["role"] != "system"]
    said = [turn["content"] for turn in messages if turn["role"] == "assistant" and turn["content"]]
    calls = [{"name": call.name, "arguments": call.arguments} for call in calls_of(Reply("", messages=messages))]
    return LoggedSample(
        case,
        said[-1] if said else "",
        _verdict(result),
        attempt=result["trial"].count,
        request=[turn for turn in turns if turn["role"] == "system"],
        error=result["info"]["error"].shown or None,
        error_cause="app_error",
        details={"messages": messages, "tool_calls": calls},
    )


def _turn(turn: Node) -> Message:
    content = turn["content"].shown
    kept: Json = {key: turn[key].value for key in ("tool_calls", "tool_call_id", "name") if turn[key]}
    # Its tools report a failure in words.
    failed = (
        {"is_error": True} if turn["role"].text == "tool" and content.startswith(("Error", "Unknown action")) else {}
    )
    return {"role": turn["role"].text, "content": content} | kept | failed


def _verdict(result: Node) -> LoggedGrade:
    reward, details = result["reward"].number, result["info"]["reward_info"]
    if reward == 0 and "reward_info" in result["info"] and not details:
        return LoggedGrade(reward, cause="step_limit", reason="tau-bench stopped the conversation before it ended.")
    parts = {name: details["info"][key].number == 1 for key, name in _CHECKS.items() if key in details["info"]}
    missed = " and ".join(name for name, passed in parts.items() if not passed)
    reason = f"tau-bench gave a reward of {result['reward'].shown}: the {missed} did not match." if missed else None
    return LoggedGrade(reward, cause="wrong", parts=parts or None, reason=reason)
