"""A file's reach in words, the same in the form and in a terminal."""

from dataclasses import dataclass

from evalkit.trust.reach import CodeUse, OutsideRead, Reach, Sending
from evalkit.wording import listing

_READS = {
    "cases": "Reads the cases from {}, outside its own folder, with any files there that they name.",
    "examples": "Reads the examples from {}, outside its own folder, with any files there that they name.",
    "attachments": "May read and send files from {}, outside its own folder.",
    "weights": "Loads a model from {}, outside its own folder.",
}
_SENT = {"model": "the cases", "judge": "the cases and replies", "reader": "unclear replies"}


@dataclass(frozen=True)
class ReachLine:
    text: str
    concern: str | None


def statements(reach: Reach) -> list[ReachLine]:
    said = [
        *(ReachLine(_sending(part), part["concern"]) for part in reach["sends"]),
        *(ReachLine(_reading(part), part["concern"]) for part in reach["reads"]),
        *(ReachLine(_running(part), part["concern"]) for part in reach["runs"]),
        *([] if reach["reads"] else [ReachLine("Reads no file outside its own folder.", None)]),
        *([] if reach["runs"] else [ReachLine("Runs no code.", None)]),
    ]
    return list(dict.fromkeys(said))


def reach_text(reach: Reach, name: str) -> str:
    """What needs care is marked, and each statement keeps to one line whatever the file holds."""
    lines = (f"  {'!' if each.concern else '-'} {' '.join(each.text.split())}" for each in statements(reach))
    return "\n".join([f"What {name} does when it is run:", *lines])


def _sending(part: Sending) -> str:
    who = part["model"] if part["role"] == "model" else f"the {part['role']} {part['model']}"
    if part["on_this_computer"]:
        return f"Asks {who} on this computer, and sends nothing."
    carried = [f"the key in {part['key_variable']}" if part["key_variable"] else "no key named"]
    carried += [f"the value of {variable} as the header {header}" for header, variable in part["headers"].items()]
    where = (part["address"] or "its provider's own servers") + " (set in .env)" * part["set_in_env_file"]
    return f"Sends {_SENT[part['role']]} to {who} at {where}, with {listing(carried, limit=len(carried))}."


def _reading(part: OutsideRead) -> str:
    return _READS[part["purpose"]].format(
        {"~": "your whole home folder", ".": "the current folder"}.get(part["path"], part["path"])
    )


def _running(part: CodeUse) -> str:
    if part["what"] != "replies":
        return f"Runs the {part['what']} {part['function']}: Python code that can reach your files, keys and network."
    how = "in a sandbox" if part["sandboxed"] else "even with no sandbox, where it can reach your files and the network"
    return f"Runs code from the cases and the replies, {how}."
