"""The versions of the rules that graders share.

A grader's recorded version is a sum: its own, plus the changes to each set of rules that it uses. So it only ever
rises, and verification can tell an older grader from a newer one. Add 1 here whenever a reply could get another
grade; tests/graders/test_golden.py fails until you do.
"""

SCREENING = 1
"""Changes to what every grade passes through: causes.py, reading/thinking.py and reading/refusals.py."""

READING = 1
"""Changes to how an answer is found in a reply: the rest of reading/."""
