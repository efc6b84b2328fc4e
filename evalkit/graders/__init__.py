"""Rules for passing or failing a reply. Any function `(reply, case)` that returns a bool or a `Grade` is one too.

Each built-in grader has a `version`, which goes into the record and rises whenever its grades could change.
"""

from evalkit.graders.choice import Choice
from evalkit.graders.code import Code
from evalkit.graders.contains import Contains
from evalkit.graders.exact import Exact
from evalkit.graders.fields import Fields
from evalkit.graders.format import Format
from evalkit.graders.judge import Judge
from evalkit.graders.judging.rubrics import RUBRICS
from evalkit.graders.label import Label
from evalkit.graders.number import Number
from evalkit.graders.pattern import Pattern
from evalkit.graders.refusal import Refusal
from evalkit.graders.tool_calls import ToolCalls
from evalkit.graders.trajectory import FinalState, Trajectory

__all__ = [
    "RUBRICS",
    "Choice",
    "Code",
    "Contains",
    "Exact",
    "Fields",
    "FinalState",
    "Format",
    "Judge",
    "Label",
    "Number",
    "Pattern",
    "Refusal",
    "ToolCalls",
    "Trajectory",
]
