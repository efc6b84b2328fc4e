"""Everything that evalkit stores, as types. `docs/record.md` describes the same for users.

A value is a plain dict, so it keeps the keys that a later release adds. A key is required if every release that
writes this format has always written it. None means unknown or not reported, never zero.
"""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NotRequired, TypeAlias

from typing_extensions import TypedDict, TypeIs  # pydantic can't read the standard TypedDict before Python 3.12.


class Rule:
    """JSON Schema keywords that a type can't express, as in `Annotated[int, Rule(minimum=0)]`."""

    def __init__(self, **keywords: object) -> None:
        self.keywords = keywords

    def __get_pydantic_json_schema__(self, core_schema: object, handler: Any) -> object:
        return handler(core_schema) | self.keywords


Json: TypeAlias = dict[str, Any]
"""A user's own JSON, or what goes over the wire."""
Message: TypeAlias = dict[str, Any]
"""A chat message in OpenAI's shape. Its content is text, or a list of `text` and `attachment` parts."""

Count: TypeAlias = Annotated[int, Rule(minimum=0)]
Amount: TypeAlias = Annotated[float, Rule(minimum=0)]
Share: TypeAlias = Annotated[float, Rule(minimum=0, maximum=1)]

WITHHELD = "[withheld]"
"""What stands in an export in place of text that it leaves out."""

Outcome: TypeAlias = Literal["pass", "fail", "error", "ungraded", "pending"]
GradeOutcome: TypeAlias = Literal["pass", "fail", "ungraded", "pending"]
ErrorCause: TypeAlias = Literal["provider_error", "timeout", "app_error"]
CriterionStatus: TypeAlias = Literal["met", "met on these cases", "missed"]
DoubtKind: TypeAlias = Literal["unsure", "judge", "errors", "overrides", "old_replies"]
VoteChoice: TypeAlias = Literal["first", "second", "tie"]


# cases.jsonl


class FileRecord(TypedDict):
    name: str
    media_type: str
    digest: str


class CaseLine(TypedDict):
    id: str
    input: str | list[Message]
    expected: Any
    choices: list[str] | None
    fields: Json
    files: NotRequired[dict[str, FileRecord]]


# replies.jsonl and calls.jsonl. A key whose value is unknown is left out.


class Place(TypedDict):
    case_id: str
    attempt: int


class RequestRecord(TypedDict):
    messages: list[Message]
    tools: NotRequired[list[Json]]


class CallExtras(TypedDict, total=False):
    fingerprint: str
    reasoning_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    probably_cut_off: bool
    native_finish_reason: str
    message: Message
    """The turn as it must be sent back in a tool loop."""
    blocked: str
    """What the provider said when it would not let the prompt through."""
    key_hidden: bool
    """The reply quoted a key, which the graders did not see."""
    asked_again: str
    """What was wrong with the stored reply that this one replaces."""
    unpriced_tries: int
    """Earlier tries that brought no reply, and may have been billed."""


class Spent(TypedDict, total=False):
    """What an attempt did and used. An agent that meets an error part-way has these too."""

    messages: Sequence[Message]
    input_tokens: int
    output_tokens: int
    cost_usd: float


class ReplyFields(Spent):
    """A `Reply`."""

    text: str
    reasoning: NotRequired[str]
    tool_calls: NotRequired[Sequence[Json]]
    finish_reason: NotRequired[str]
    state: NotRequired[Any]


class CallFacts(Spent, total=False):
    """What is known of a call, whether or not it brought a reply."""

    latency_s: float
    time: str
    retries: int
    request: RequestRecord
    sent: Json
    served_model: str
    extra: CallExtras
    call_id: str
    key: str
    reused_from: str


class ReplyLine(Place, ReplyFields, CallFacts):
    pass


class CallError(TypedDict):
    cause: ErrorCause
    message: str


class ErrorLine(Place, CallFacts):
    error: CallError


AttemptLine: TypeAlias = ReplyLine | ErrorLine
"""A line of replies.jsonl. `is_reply` and `is_error` tell which."""


class CallLine(ReplyLine):
    role: str
    """What it was for: `judge`, `step` and so on."""
    model: str


def is_reply(line: AttemptLine | None) -> TypeIs[ReplyLine]:
    return line is not None and "error" not in line


def is_error(line: AttemptLine | None) -> TypeIs[ErrorLine]:
    return line is not None and "error" in line


# grades.jsonl


class JudgeSnapshot(TypedDict):
    name: str
    version: int
    goal: dict[str, str]
    model: Json
    prompt: str


class GradeDetail(TypedDict, total=False):
    """What the built-in graders tell the views."""

    span: Sequence[int] | None
    """The start and end of what was read in the reply."""
    stricter: bool
    looser: bool
    firm: bool
    sandboxed: bool
    judge: JudgeSnapshot
    reasons: dict[str, str]
    ratings: dict[str, float | None]
    """A judge's rating on each criterion."""
    reader: str
    """The model that settled an unsure reading."""


class _Entry(TypedDict):
    name: str
    answer: Any
    reason: str
    parts: Json | str | None
    """Text where a user's grader gave parts that JSON can't hold."""
    detail: GradeDetail


class DecidedEntry(_Entry):
    passed: bool
    score: float
    cause: str | None
    unsure: NotRequired[bool]
    rating: NotRequired[float | None]
    """None where a judge that rates could not be read on every criterion."""


class BrokenEntry(_Entry):
    passed: None
    score: None
    cause: Literal["grader_error"]


GradeEntry: TypeAlias = DecidedEntry | BrokenEntry
"""One grader's part of a grade. `is_decided` tells which."""


def is_decided(entry: GradeEntry) -> TypeIs[DecidedEntry]:
    return entry["passed"] is not None


class CombinedGrade(TypedDict):
    """Every grader's entry, and the values of the one that decides."""

    outcome: GradeOutcome
    cause: str | None
    score: float | None
    answer: Any
    reason: str
    grader: str | None
    grades: list[GradeEntry]
    unsure: NotRequired[bool]
    rating: NotRequired[float]
    """The lowest of the entries', if none of them lacks one that it should have."""


class GradedReply(Place):
    call_id: str | None
    """Of the reply that was graded."""
    withheld: NotRequired[bool]
    """In an export: it no longer follows from what is left of the case and the reply."""


class GradeLine(GradedReply, CombinedGrade):
    pass


# reviews.jsonl, votes.jsonl, exports.jsonl and prompts.jsonl


class ReviewChanges(TypedDict, total=False):
    """What one line sets of a person's opinion. None withdraws a grade."""

    passed: bool | None
    settles: bool
    """Beside `passed`: it overrules the grades that came before it."""
    blind: bool | None
    """A grade given without seeing the grader's."""
    rating: float | None
    """Beside `passed`, which follows from it."""
    blind_rating: float | None
    """Likewise beside `blind`."""
    drawn: str
    """The name of a blind sample that the reply was drawn in."""
    note: str
    tags: list[str]


class ReviewLine(ReviewChanges):
    workload: str
    case_id: str
    case: str
    reply: str
    """With `case`, the hashes of what was graded."""
    by: str | None
    time: str
    scale: NotRequired[list[int]]
    """The ends of the scale on which a rating was given."""
    opened_copy_of: NotRequired[str]
    """The run, opened from a file, on which it was given."""
    asked: NotRequired[str]
    """A hash of the case without its expected value. A note or tags hold for as long as this does."""
    account: NotRequired[str]
    """Stands for the computer account on which it was typed. A merged line has none."""
    in_panel: NotRequired[bool]
    """Given by someone at the panel, and not from code."""
    renamed_by: NotRequired[str | None]
    """Who renamed a tag, where that is all that the line changes."""
    swayed: NotRequired[bool]
    """Beside `blind`: this person had seen the verdict."""
    seen: NotRequired[bool]
    """On a line that is nobody's opinion: the result of the reply's blind grades so far has been shown."""
    tuned: NotRequired[list[str]]
    """Beside `seen`: hashes of the rubrics that were tried on the reply."""


class RubricLine(TypedDict):
    """A rubric typed in the review. A blank one takes that name off the list."""

    workload: str
    name: str
    rubric: str
    time: str


class MemoLine(TypedDict):
    """What was typed under the grid's verdict, for the memo. A workload's last line counts."""

    workload: str
    text: str
    time: str


class PinLine(TypedDict):
    """The column pinned as a grid's baseline, by its label. None lets it go."""

    workload: str
    label: str | None
    time: str


class CorrectionLine(TypedDict):
    file: str
    """The case file, from the runs folder."""
    file_before: str | None
    file_after: str | None
    case_id: str
    case: str
    """Hashes of the file before and after, and of the case as it was."""
    expected: Any
    time: str


class VotedPair(TypedDict):
    """The hashes of a case and of two replies, in the order shown."""

    workload: str
    case: str
    first: str
    second: str


class VoteLine(VotedPair):
    by: str | None
    choice: VoteChoice | None
    """None withdraws a vote."""
    time: str


class AnswerLine(TypedDict):
    """A case's right answer, as a person gave it in a tiebreak."""

    workload: str
    case_id: str
    case: str
    tiebreak: str
    expected: Any
    """Empty text says that the case has no right answer, and None withdraws an answer."""
    by: str | None
    time: str


class RunStanding(TypedDict):
    """What an export's line keeps of a run, to explain a later change."""

    workload: str
    run: str
    asked: str
    cases: str | None
    graders: str
    passed: int
    total: int
    value: float | None
    unanswered: int
    ungraded: int
    by_people: str
    mean_rating: NotRequired[float | None]


class ExportLine(RunStanding):
    id: str
    time: str


class FreshRun(TypedDict):
    requests: str
    """As in its record's `keys`."""
    questions: list[str]
    """A short hash of each request and whom it goes to, whatever the draw."""


class FreshLine(TypedDict):
    """Written whenever `evalkit run --fresh` starts or carries on."""

    workload: str
    draw: Count
    time: str
    """When it first started."""
    runs: list[FreshRun]


class PromptNameLine(TypedDict):
    workload: str
    prompt: str
    """Its `prompt_key`."""
    name: str
    time: str


# record.json: the set-up


class PriceRecord(TypedDict):
    """Dollars per million tokens."""

    input: float
    output: float
    source: str


class WeightsRecord(TypedDict, total=False):
    """For the embedded model. An imported run has only the commit."""

    name: str
    revision: str
    quantisation: str
    engine: str
    conversion: int
    commit: str


class ModelRecord(TypedDict):
    """What was asked, and what answered."""

    name: str | None
    kind: str
    """model, recorded, app or imported."""
    label: NotRequired[str]
    """What to call an imported model that has no name."""
    version: NotRequired[str | None]
    settings: NotRequired[Json]
    """What rebuilds the model, as in a workload file."""
    key_variable: NotRequired[str | None]
    """The name of the variable that held the key."""
    price: NotRequired[PriceRecord | None]
    weights: NotRequired[WeightsRecord | None]
    served: NotRequired[list[str]]
    """Every version string that the server answered with."""
    fingerprints: NotRequired[list[str]]
    not_reported: NotRequired[list[str]]
    """Top-level keys that an app or recorded replies did not report."""


class EndpointRecord(TypedDict, total=False):
    """Without credentials."""

    provider: str | None
    address: str | None
    api_version: str
    base_model: str
    custom_address: str


Parameters: TypeAlias = Annotated[Json, Rule(properties={"sent": {"type": ["object", "null"]}})]


class RetriesRecord(TypedDict, total=False):
    retries: Count | None
    timeout_s: Amount | None
    concurrency: Count
    made: Count


class ResponderRecord(TypedDict):
    """The part of a record that a model, an app or recorded replies give. Only an imported run lacks any of it."""

    model: ModelRecord
    endpoint: EndpointRecord | None
    sampling: Parameters | None
    """Each parameter as asked for, or the text 'provider default'. `sent` is what really went out."""
    budget: Parameters | None
    """The output limit and the reasoning budget, likewise."""
    retries: RetriesRecord | None


class SystemPromptRecord(TypedDict):
    text: str | None
    hash: str | None
    replaces_logged: NotRequired[bool]
    """Present where conversations had a system prompt of their own, which was not sent."""


class ToolsRecord(TypedDict, total=False):
    tools: list[Json] | str | None
    """The tools' definitions, or the column that holds them."""
    step_limit: Count | None
    tools_hash: str


class HarnessRecord(ToolsRecord):
    prompt: str | None
    """The template."""
    attempts: Annotated[int, Rule(minimum=1)]
    examples: NotRequired[list[CaseLine]]
    draw: NotRequired[Count]
    evalkit: NotRequired[str | None]
    litellm: NotRequired[str | None]
    tool: NotRequired[str]
    """The program that made an imported run. Its own settings stand beside it."""


class StratumSizes(TypedDict):
    source: int
    chosen: int


_StepSize = TypedDict("_StepSize", {"method": str, "n": int, "from": int | None})


class SampleStep(_StepSize, total=False):
    seed: int
    by: list[str]
    strata: dict[str, StratumSizes]
    where: Json
    buffer: int
    after_samples: int


class HubPlace(TypedDict):
    subset: str | None
    split: str | None
    revision: str | None
    commit: str | None


class StrataMix(TypedDict):
    """The size of each stratum in the source and in these cases."""

    by: list[str]
    source: dict[str, int]
    cases: dict[str, int]


class SkippedRows(TypedDict):
    """What `skip_bad_rows` left out. One line of a log may hold several traces, so `count` may exceed `numbers`."""

    count: Count
    kept: Count
    unit: str
    numbers: list[int]


class SelectionRecord(TypedDict, total=False):
    """How the cases were chosen."""

    about: dict[str, str]
    hub: HubPlace
    skipped: SkippedRows
    samples: list[SampleStep]
    holdout: SampleStep
    mix: StrataMix


class TaskSetRecord(TypedDict):
    name: str | None
    source: str | None
    """A file's name or a hub address."""
    version: str
    """A hash of every column of the cases."""
    subset: str | None
    count: Count
    columns: dict[str, str]
    """The source's header for each role."""
    selection: SelectionRecord
    holdout: NotRequired[bool]
    """Whether these are the held-out cases."""
    held_out: NotRequired[Count]
    holdout_runs: NotRequired[Count]
    task_version: NotRequired[str]
    cases_run: NotRequired[Count]
    in_source: NotRequired[Count]


class GraderRecord(TypedDict):
    name: str
    version: int | str | None
    options: Json
    """The keyword arguments that rebuild it."""
    kind: NotRequired[str]
    only_when_picked: NotRequired[bool]
    source_hash: NotRequired[str | None]
    model: NotRequired[Json]
    """All that decides a judge's replies."""
    prompt: NotRequired[str]


class CriterionSettings(TypedDict, total=False):
    """As in a workload file."""

    min_pass_rate: float
    min_rating: float
    must_pass: list[str]
    max_failures: int
    max_failure_cost: float
    max_cost_per_pass: float
    max_latency_s: float
    max_error_rate: float
    column: str
    percentile: float
    where: Json


class ScaleRecord(TypedDict):
    low: int
    high: int
    pass_at: float
    """The lowest rating that passes."""
    levels: dict[str, str]
    """What each level means, for those that are described."""


class Stakes(TypedDict):
    """What the workload means in production. It is in no id or key."""

    volume: NotRequired[Amount]
    """Cases a month."""
    failure_cost: NotRequired[Amount | str]
    """Dollars for each failure, or the column that holds them."""


class SetupRecord(ResponderRecord):
    """The part of a record that is known before the first call."""

    workload: str
    """The workload's name."""
    objective: str | None
    system_prompt: SystemPromptRecord | None
    harness: HarnessRecord
    task_set: TaskSetRecord
    graders: list[GraderRecord] | None
    """Empty where people grade, and null for an imported log that has no pass or fail."""
    criteria_settings: list[CriterionSettings]
    warnings: list[str]
    """Findings about the prompt and the cases."""
    scale: NotRequired[ScaleRecord]
    stakes: NotRequired[Stakes]
    regraded_from: NotRequired[str]
    prompt_key: NotRequired[str]
    """A hash of the template, the system prompt and the examples."""
    prompt_name: NotRequired[str]
    """What the user calls them. It is in no id or key."""


class ReuseKeys(TypedDict):
    """Hashes that decide what is reused."""

    requests: str
    responders: list[str]
    """The model's, then any judges'."""
    setup: NotRequired[str]


class PlannedRecord(SetupRecord):
    keys: ReuseKeys


# record.json: what came of it


class TimeRecord(TypedDict):
    """ISO 8601, in UTC."""

    start: str | None
    end: str | None
    first_reply: NotRequired[str | None]
    last_reply: NotRequired[str | None]
    reused_replies: NotRequired[Count]
    oldest_reused_age_s: NotRequired[Amount | None]


class UsageTotals(TypedDict):
    """A total with an unknown part is null."""

    replies: Count
    input_tokens: Count | None
    output_tokens: Count | None
    cost_usd: Amount | None
    latency_s: Amount | None
    median_latency_s: Amount | None
    p95_latency_s: Amount | None


class UsageRecord(UsageTotals):
    """The tested model's totals, with any judges' apart. A total with an unknown part is null."""

    judges: UsageTotals | None


class RatingFigures(TypedDict):
    """The mean rating with its interval, on a scale from `lowest` to `highest`."""

    value: float | None
    low: float | None
    high: float | None
    lowest: int
    highest: int
    missing: Count
    """Attempts with no rating. Each counts as the lowest."""
    spread: dict[str, Count]
    """How many of the others have each level, rounded down, or fall in each tenth of a long scale."""


class ScoreFigures(TypedDict):
    passed: Count
    total: Count
    value: Share | None
    low: Share | None
    high: Share | None
    rating: NotRequired[RatingFigures]
    """Only where the workload has a scale."""


PartName: TypeAlias = Literal["passed", "failed", "no_verdict", "known"]
JudgeProviso: TypeAlias = Literal["unchecked", "unconfirmed", "contradicted"]


class CorrectedPart(TypedDict):
    """The replies with one verdict, or those whose grade is known. Related replies' grades count as less than one."""

    part: PartName
    replies: Count
    passed: float
    failed: float


class CorrectedFigures(TypedDict):
    """The share that people would pass, and what it was worked out from."""

    value: float
    low: float
    high: float
    graders_passed: Count
    parts: list[CorrectedPart]
    lost: Count
    """Errors, and replies that another grader did not pass."""
    worth: float
    """How much of an independent case each attempt is."""


class ScoreRecord(ScoreFigures):
    """value, low and high are null while a row is pending, or when no call succeeded."""

    cases: Count
    attempts: Count
    outcomes: dict[Outcome, Count]
    causes: dict[str, Count]
    unsure: NotRequired[Count]
    """Grades that a careful person might give otherwise. Left out if there are none."""
    unsure_passes: NotRequired[Count]
    """Those of them that passed."""
    blind_grades: NotRequired[Count]
    """Only where the score rests on a judge: the replies with a blind grade that checks it."""
    corrected: NotRequired[CorrectedFigures]
    """From ten of those on."""


class SliceScore(ScoreFigures):
    slice: str
    cases: Count
    errors: Count


class CriterionResult(TypedDict):
    settings: CriterionSettings
    description: str
    status: CriterionStatus
    sentence: str
    replies_to_read: NotRequired[Count]
    """Only where reading this many unsure replies the other way would meet it, or miss it."""
    judge_doubt: NotRequired[JudgeProviso]
    """Only where it is met by verdicts that people's grades have not borne out, or missed against their grades."""


class GradedResults(TypedDict):
    """The part of a record that comes from grading, as the graders left it."""

    score: ScoreRecord | None
    """Null until the run ends."""
    slices: dict[str, list[SliceScore]]
    """By column, weakest first."""
    criteria: list[CriterionResult]


class ImportRecord(TypedDict):
    """Only for a run from another tool."""

    tool: str
    version: str | None
    file: str
    stated_score: float | None
    partial: bool
    """Whether the log holds only some of the results."""


class CheckElsewhere(TypedDict):
    """A blind check of the same judge on another run, which the export does not carry."""

    run: str
    agreed: Count
    total: Count


class TriedRecord(TypedDict):
    """Other stored runs on these cases."""

    runs: Count
    configurations: Count
    lowest: Share | None
    highest: Share | None
    removed: list[str]
    removed_failing: Count
    relabelled: list[str]
    reworded: list[str]
    judge_check: NotRequired[CheckElsewhere]


class Doubt(TypedDict):
    """A reason to doubt a score, with its figures beside these."""

    brief: str
    sentence: str


class ExportRecord(TypedDict):
    """Only in an export."""

    id: str
    """A hash of the evidence, to quote beside the score."""
    time: str
    evalkit: str | None
    build: str
    """Names the code that graded and drew it."""
    score: ScoreRecord
    criteria: NotRequired[list[CriterionResult]]
    """With people's grades counted. Only in a record that is exported by itself."""
    """Counting people's grades."""
    withheld: list[str]
    tried: TriedRecord | None
    holds: NotRequired[list[str]]
    doubts: NotRequired[dict[DoubtKind, Doubt]]
    """With `holds`, only in a record that is exported alone."""


class Record(SetupRecord, GradedResults):
    """The contents of record.json. Null means not known or not reported. Readers ignore unknown keys."""

    format: int
    id: str
    """The run's id, and the name of its folder."""
    complete: bool
    """Whether every attempt has a graded reply or an error."""
    run_by: str | None
    """A name that the user chose; never a login or host name."""
    time: TimeRecord | None
    usage: UsageRecord | None
    """Null until the run ends."""
    deviations: list[str]
    first_criteria_settings: NotRequired[list[CriterionSettings]]
    """Those that stood when results on these cases were first seen."""
    keys: NotRequired[ReuseKeys]
    imported: NotRequired[ImportRecord]
    branched_from: NotRequired[str]
    export: NotRequired[ExportRecord]


# Bundles and shared notebooks


class Manifest(TypedDict):
    format: int
    export: str
    run: str
    holds: list[str]
    withheld: list[str]
    files: dict[str, str]
    """Each file's hash, by name."""
    lines: NotRequired[dict[str, str]]
    """For each file of lines, the start of each line's hash, with spaces between. They say which case was changed."""


class CarriedRun(TypedDict):
    id: str
    export: str
    holds: list[str]
    bundle: str | None
    """In base64, or None if it lies beside the notebook."""


class SharedMetadata(TypedDict):
    """A shared notebook's `metadata.evalkit`."""

    format: int
    name: str
    hide_code: bool
    time: str
    build: str
    withheld: list[str]
    cells: list[str]
    runs: list[CarriedRun]


class SnapshotReference(TypedDict, total=False):
    snapshot: str
    """While a notebook is being shared: the state in which the run was shown."""


class RunReference(SnapshotReference):
    """How an output names a run that it shows: by `path` in a live notebook, and by `export` in a shared one."""

    id: str
    score: ScoreFigures
    path: NotRequired[str | None]
    export: NotRequired[str]


class _Poll(TypedDict):
    contest: int
    """The position of the ranking's table."""
    rater: str
    ballots: list[tuple[int, int, int, VoteChoice | None]]
    """The positions of a case and of the runs shown first and second, and the choice."""


class PeoplePoll(_Poll):
    kind: Literal["people"]


class JudgePoll(_Poll):
    kind: Literal["judge"]
    rubric: str
    prompt: str
    judges_itself: bool
    cost_usd: float | None


Poll: TypeAlias = PeoplePoll | JudgePoll
"""One rater's choices between pairs of replies."""


class TuningRecord(TypedDict):
    """What the runs folder knew of how a ranking's runs were arrived at."""

    prompts: int
    """How many were tried on these cases, ranked or not."""
    winner: int
    """The position of the run to confirm."""
    held_out: int
    seen: list[int]
    """The positions of the held-out cases that were also run while tuning."""
    alike: NotRequired[int]
    """How many of the others have a near copy among the cases tuned on."""
    looks: int
    """How many sets of replies they have had. Unless 0, the output's last run is the winner's on them."""


class SettledCase(TypedDict):
    """Whether each run of a tiebreak was right, and whether a call failed or a reading was unsure."""

    a: bool
    b: bool
    error: bool
    unsure: bool


class TiebreakCounts(TypedDict):
    cases: int
    differing: int
    unreadable: int
    drawn: list[SettledCase | None]
    """None where no right answer has been given."""


class TiebreakOptions(TypedDict):
    grader: GraderRecord
    n: int
    seed: int
    answers: dict[str, object]
    counts: TiebreakCounts


class RankingOptions(TypedDict):
    """What a ranking's output keeps, to be drawn again."""

    weights: dict[str, float] | None
    panels: list[Poll]
    failed: NotRequired[list[str]]
    """The models that were asked for and could not finish."""
    tuning: NotRequired[TuningRecord]
    stakes: NotRequired[Stakes]
    """Those given to the ranking itself."""


class ShownLine(TypedDict):
    snapshot: str
    path: str | None
