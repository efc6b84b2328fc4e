"""What earlier releases stored."""

import json
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"


def calls():
    """The identity of every call on disk: a model's, a judge's or an agent's step."""
    files = [*Path("runs").rglob("replies.jsonl"), *Path("runs").rglob("calls.jsonl")]
    return {json.loads(line).get("call_id") for file in files for line in file.read_bytes().splitlines()}
