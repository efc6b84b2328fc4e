"""Whether each reply's cost follows from its tokens and the recorded price."""

import math
from typing import cast

from evalkit.evidence.verify.findings import Findings, place_of
from evalkit.evidence.verify.responder import endpoint_of
from evalkit.models.parameters import Settings
from evalkit.models.prices import Price, find_price
from evalkit.runs.stored import StoredRun
from evalkit.schema import Record, is_reply
from evalkit.types import Reply
from evalkit.wording import count, money


def check_costs(stored: StoredRun, findings: Findings) -> None:
    """A cost that does not follow is no proof of a change, since a reply can outlast the price that it was given."""
    if stored.record["model"]["kind"] != "model":
        return
    price, odd = _price(stored.record), []
    for slot, line in stored.replies.items():
        if is_reply(line):
            stated = line.get("cost_usd")
            due = price.cost_of(Reply.from_json(line), line.get("extra", {})) if price else None
            if not math.isclose(stated or 0, due or 0, rel_tol=1e-6):
                odd.append(f"{place_of(slot, stored.attempts)}: {money(stated)} is stated, and they give {money(due)}.")
    if odd:
        replies = count(len(odd), "reply", "replies")
        findings.trust("costs", f"The cost of {replies}, which the tokens and recorded price don't give. {odd[0]}")
    elif price:
        findings.checked.append("Each reply's cost follows from its tokens and the recorded price.")


def _price(record: Record) -> Price | None:
    """The record has the plain rates. Those for cached tokens and long prompts are in the price list alone."""
    if not (stated := record["model"].get("price")):
        return None
    listed = find_price(cast(Settings, record["model"]["settings"]), endpoint_of(record))
    if listed and (listed.input, listed.output) == (stated["input"], stated["output"]):
        return listed
    return Price(stated["input"], stated["output"], stated["source"])
