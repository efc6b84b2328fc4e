"""The report, as a page and as a short Markdown summary."""

from collections.abc import Sequence

from markupsafe import Markup

from evalkit.analysis.card import CardSummary, tested
from evalkit.analysis.doubts import doubt_sentences
from evalkit.analysis.prompts import with_prompt_name
from evalkit.analysis.rating_words import rating_sentences
from evalkit.analysis.record_values import model_name
from evalkit.card.view import card_html
from evalkit.evidence.replies.view import STYLES, every_reply
from evalkit.evidence.report.summary import ReportSummary, report_summary
from evalkit.runs.stored import StoredRun
from evalkit.ui.markdown import escape, table
from evalkit.ui.page import page
from evalkit.ui.render import render
from evalkit.ui.tables import TextTable, with_ratings
from evalkit.wording import count, duration, listing, money, percent

_WEAKEST_SLICES = 5
_KEPT_IN = "the .zip or .xlsx export of the same id"


def report_page(frozen: StoredRun, holds: Sequence[str]) -> str:
    title = f"{frozen.workload} on {with_prompt_name(model_name(frozen.record), frozen.record.get('prompt_name'))}"
    return page(title, report_html(frozen, holds) + str(every_reply([frozen], kept_in=_KEPT_IN)), STYLES)


def report_html(frozen: StoredRun, holds: Sequence[str]) -> str:
    report = report_summary(frozen)
    card = report["card"]
    shown = Markup(card_html(card | {"notes": [], "objective": None}, folded=False))
    return render(
        "evidence/report.html",
        report=report,
        card=card,
        tested=tested(card),
        card_html=shown,
        holds=holds,
    )


def report_markdown(report: ReportSummary) -> str:
    card, verdict = report["card"], report["verdict"]
    usage = card["usage"]
    facts = [
        "Outcomes: " + ", ".join(f"{part['count']:,} {part['label']}" for part in card["counts"]) + ".",
        f"Cost {money(usage['cost_usd'])}, {money(usage['cost_per_pass_usd'])} per pass. "
        f"Median reply time {duration(usage['median_latency_s'])}.",
        *report["deviations"],
        *report["tried"],
    ]
    blocks = [
        f"### {escape(card['workload'])} on {escape(tested(card))}",
        escape(card["objective"] or ""),
        f"**{escape(card['headline'])}.** {escape(card['expectation'])}",
        "\n>\n".join(f"> {escape(sentence)}" for sentence in doubt_sentences(card["doubts"])),
        *map(escape, rating_sentences(card["score"].get("rating"))),
        f"**{escape(verdict['title'])}** {escape(verdict['sentence'])}" if verdict["status"] else "",
        _weakest_slices(card),
        "\n".join(f"- {escape(fact)}" for fact in facts),
        escape(
            f"Export {report['id']} of run {card['id']}, {report['day']}. "
            + contents(["this summary, with no case or reply"], report["withheld"])
        ),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def contents(holds: Sequence[str], withheld: Sequence[str]) -> str:
    return f"Holds {listing(holds)}. " + (f"Withheld: {' '.join(withheld)}" if withheld else "Nothing was withheld.")


def _weakest_slices(card: CardSummary) -> str:
    lines = [(column, line) for column, lines in card["slices"].items() for line in lines if line["value"] is not None]
    weakest = sorted(lines, key=lambda pair: pair[1]["value"] or 0)[:_WEAKEST_SLICES]
    rows = [
        (
            f"{column}: {line['slice']}",
            f"{line['passed']:,} of {line['total']:,} ({percent(line['value'])})",
            f"{percent(line['low'])} to {percent(line['high'])}",
        )
        for column, line in weakest
    ]
    title = "Slice" if len(weakest) == len(lines) else f"Weakest of {count(len(lines), 'slice')}"
    found = with_ratings(
        TextTable([title, "Passed, as judged" if "corrected" in card["score"] else "Passed", "Likely range"], rows),
        [line for _, line in weakest],
        at=3,
    )
    return table(*found) if rows else ""
