"""An agent's attempt: the model calls tools until it answers or reaches the step limit."""

from collections.abc import Awaitable, Callable

from evalkit.errors import EvalkitError
from evalkit.runs.plan import Job
from evalkit.types import Json, Request
from evalkit.workload.tools import Toolbox


async def run_agent(job: Job, toolbox: Toolbox, step: Callable[[Request], Awaitable[Json]]) -> Json:
    """The attempt's reply line. `step` makes one stored model call, and gives a reply line or an `error` line."""
    raise EvalkitError("This toolbox has no functions to run.")
