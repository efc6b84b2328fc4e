"""Rules for passing or failing a reply. Any function `(reply, case)` that returns a bool or a `Grade` is one too."""

from evalkit.graders.exact import Exact
from evalkit.graders.label import Label

__all__ = ["Exact", "Label"]
