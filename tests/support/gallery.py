"""A notebook that shows every view, live or not, filled with long and untidy material."""

import json
import re
from zlib import crc32

from tests.support.provider import Answer

TEAMS = ("billing and refunds", "technical support", "shipping")
STORIES = (
    "I was charged $40 and then $65 <b>again</b> for the same order, and nobody answers the phone. " * 5,
    "Die Kraftfahrzeughaftpflichtversicherungsbescheinigung fehlt seit Wochen in meinem Kundenkonto.",
    "See https://shop.example/orders/2026/03/" + "a1b2c3d4" * 14 + "?utm_source=newsletter",
    "注文した商品がまだ届きません。追跡番号を確認しても情報が更新されていません。至急ご確認をお願いします。",
    "لم يصل طلبي حتى الآن وقد دفعت المبلغ كاملاً (رقم 4100). أرجو المساعدة.",
)
_TABLE = "| Order | Charged on | Amount | What the customer was told | Refund |\n|---|---|---|---|---|\n"
_RAMBLE = (
    "Thank you for getting in touch. **I looked into this**, and here is what the records show.\n\n"
    f"{_TABLE}| 4100-2026-EU | 3 March 2026 | $1,240.00 | It would be reversed within five working days | pending |\n\n"
    f"```\n{'trace_id=' + 'f00d' * 30}\n```\n"
)

SETUP = """import evalkit as ek
def model(name, price=1):
    return ek.Model(**SETTINGS | {"name": f"openai/{name}", "price": (price, 4 * price)})
cases = ek.load_cases("tickets.json")
teams = ek.graders.Label(sorted(set(cases.to_frame()["expected"])))
workload = ek.Workload(
    "Routing of customer tickets, spring 2026", cases=cases, graders=[teams],
    objective="Send each ticket to the team that can close it, with nobody reading it first.",
    prompt="Which team should take this?\\n\\n{{ input }}",
    criteria=[ek.Criterion(min_pass_rate=0.6), ek.Criterion(max_failures=0, where={"language": "de"})],
)
small, large = model("heron-2-mini-instruct-2026-03-14-preview"), model("otter-large-reasoning-high-effort", 9)
first, second = ek.run(workload, small, attempts=2), ek.run(workload, large, attempts=2)
first.mark("ticket-2026-03-000003", False, by="Anastasia Papadopoulou", note="Far too long. " * 9, tags=["rambles on"])
ranking = ek.rank([first, second])
unlabelled = ek.Workload("Tickets with no answers yet", cases=cases.to_frame().drop(columns="expected"))
tiebreak = ek.tiebreak(ek.run(unlabelled, small), ek.run(unlabelled, large), teams, n=4)
for case_id in tiebreak.case_ids:
    tiebreak.answer(case_id, "shipping")
"""
_FOR_STILL_VIEWS = """\
judge = ek.graders.Judge(model("judge"), "The reply is polite, and promises nothing beyond the policy.")
rated = ek.Workload("Tone of replies", cases=cases, graders=[judge], scale=(1, 10), pass_at=6)
judged, rival = ek.run(rated, small), ek.run(rated, large)
blind = judged.review(by="Benedikt").blind(12)
for at, case_id in enumerate(blind.selection["case_id"]):
    blind.mark(case_id, rating=1 + at * 7 % 10, note="It promises a refund that the policy does not allow.")
claim = ek.Claim("Heron 2 Mini Instruct", "DeskBench", "92%", cases=1500, version="v2", run_by="Heron Laboratories")
other = ek.Claim("Otter Large (reasoning)", "DeskBench", 0.76, version="v2", run_by="A university", first_party=False)
"""
LIVE = {
    "pane/widget.py": "first.review()",
    "grid/widget.py": "ranking.review()",
    "comparison/tiebreak/widget.py": "tiebreak",
    "comparison/preferences/vote_widget.py": "ranking.vote(by='Benedikt')",
    "form/panel.py": "ek.setup('tickets.yaml')",
    "editor/widget.py": "cases.edit()",
    "claims/form.py": "ek.Claim.form('heron.yaml')",
}
"""By the module that makes the `LiveView`."""
STILL = (
    "first",
    "judged",
    "judged.score",
    "judged.review()",
    "blind",
    "blind.agreement()",
    "judged.review().flicker()",
    "judged.review().try_rubrics({'Stricter about promises made to the customer': 'It promises nothing at all.'})",
    "ek.compare(first, second)",
    "ek.compare(judged, rival)",
    "ranking",
    "ek.rank([judged, rival])",
    "ek.history()",
    "ek.probes.typos(workload, small)",
    "claim",
    "ek.Claim.side_by_side([claim, other])",
    "cases",
    "cases.check(workload)",
    "workload",
    "first.slices()",
    "first.results.head(2)",
    "ek.rank([first, second], volume=20_000, failure_cost=4).export('ranking.html');",
    "ek.compare(judged, rival).export('comparison.html'), first.export('report.html');",
    "ek.verify(first.export('first.zip'))",
)
PROSE = (
    "# Which model should route our tickets?\n\n"
    f"{_TABLE}| 4100-2026-EU | 3 March 2026 | $1,240.00 | It would be reversed within five working days | pending |"
)


def reply(call):
    """For the loopback provider: untidy replies, and a judge that does not always agree with itself."""
    name = call.body["model"]
    luck = crc32(f"{name}{call.prompt}".encode())
    if name == "judge":
        reasons = "It is polite enough, but it promises a refund within five days, which the policy does not allow."
        return f"{reasons}\nRating: {1 + (luck + call.number % 2 * 4) % 10}"
    number = re.search(r"#(\d+)", call.prompt)
    right = int(number[1]) if number else 0
    team = TEAMS[(right + (luck % (2 if "mini" in name else 7) == 0)) % 3]
    return Answer(f"{_RAMBLE * (luck % 3)}\nAnswer: {team}")


def gallery_cells(folder, provider):
    """Writes the files that the cells read."""
    provider.script = reply
    cases = [
        {
            "id": f"ticket-2026-03-{number:06}",
            "input": f"#{number}: {STORIES[number % 5]}",
            "expected": TEAMS[number % 3],
            "language": ("en", "de", "en", "ja", "ar")[number % 5],
            "how the customer reached us": ("Contact form on the help centre, signed in", "E-mail")[number % 2],
        }
        for number in range(15)
    ]
    (folder / "tickets.json").write_text(json.dumps(cases), encoding="utf-8")
    form = {"name": "tickets", "cases": "tickets.json", "graders": ["label"], "prompt": "Route this: {{ input }}"}
    (folder / "tickets.yaml").write_text(json.dumps(form), encoding="utf-8")
    return [f"SETTINGS = {provider.settings()!r}\n{SETUP}", *LIVE.values(), _FOR_STILL_VIEWS, *STILL]
