"""A project with a workload file, and `evalkit run` on it."""

import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from click.testing import CliRunner

from evalkit.cli import main
from evalkit.files import stamp

FILE = Path("project/sums.yaml")


def write_project(size=20, **keys):
    """A case passes when its reply repeats its input."""
    FILE.parent.mkdir(exist_ok=True)
    rows = "".join(f"c{number},{number},{number}\n" for number in range(size))
    FILE.with_name("cases.csv").write_text(f"id,input,expected\n{rows}", encoding="utf-8")
    settings = {"cases": "cases.csv", "graders": ["exact"], "criteria": [{"min_pass_rate": 0.9}]} | keys
    FILE.write_text("".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items()), encoding="utf-8")


def gate(*flags):
    return CliRunner().invoke(main, ["run", str(FILE), *flags], catch_exceptions=False)


def runs(*flags):
    return json.loads(gate("--json", *flags).stdout)["runs"]


def passing(number):
    """A provider's script that gets so many cases right."""
    return lambda call: call.prompt.split()[-1] if int(call.prompt.split()[-1]) < number else "no idea"


def let_days_pass(days):
    def earlier(found):
        return stamp(datetime.fromisoformat(found[0]).astimezone(UTC) - timedelta(days=days))

    for file in FILE.with_name("runs").rglob("*.json*"):
        file.write_text(re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", earlier, file.read_text("utf-8")), encoding="utf-8")
