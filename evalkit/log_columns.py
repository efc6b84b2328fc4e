"""The columns in which cases keep what a production log said of each reply."""

LAST_REPLY = "last reply"
TOOL_CALLS = "logged tool calls"
"""A list of `name`, `arguments` and, where they were logged, `result` and `failed`."""
MODEL = "logged model"
TIME = "logged time"
SECONDS = "logged seconds"
INPUT_TOKENS = "logged input tokens"
OUTPUT_TOKENS = "logged output tokens"
COST = "logged cost"
FINISH = "logged finish"
ERROR = "logged error"
FEEDBACK = "feedback"
"""Each score by its name, so that `feedback.thumbs` is a slice."""

PASSAGES = "passages"
"""A list of `text` and, where they were logged, `title` and `score`."""
TOOLS = "tools"

OLD_RESULTS = (LAST_REPLY, TOOL_CALLS, MODEL, TIME, SECONDS, INPUT_TOKENS, OUTPUT_TOKENS, COST, FINISH, ERROR, FEEDBACK)
"""What belongs to the logged reply, and so not to a case that is kept for asking again."""
