"""Rankings for a memo: an everyday one, and one with too much of everything."""

import random

import evalkit as ek

TEAMS = ("billing", "technical", "shipping", "account")
_ASKED = (
    "Hi, I was charged twice for order {n} and the second payment still shows as pending. Can you sort it out?",
    "Die App stürzt seit dem Update ab, sobald ich Bestellung {n} öffne. Neuinstallation hat nichts gebracht.",
    "注文{n}の荷物がまだ届いていません。追跡番号を確認しましたが、三日前から更新されていません。至急ご確認ください。",
    "I can't log in since I changed my e-mail, and https://example.com/reset?token=aaaaaaaaaaaaaaaaaaaaaaaa{n} fails.",
)


def tickets(size, *, wordy=1):
    return [
        {
            "id": f"T{n:03}",
            "input": " ".join([_ASKED[n % 4].format(n=4100 + n)] * wordy),
            "expected": TEAMS[n % 4],
            "language": ("English", "German", "Japanese", "English")[n % 4],
            "plan": ("Free", "Pro", "Enterprise (annual contract, invoiced quarterly)")[n % 3],
            "loss": ("$4", "$25", "$1,200")[n % 3],
        }
        for n in range(size)
    ]


def routed(workload, name, rate, cost, *, wordy=1, errors=0):
    """It is worst at Japanese."""

    async def answer(case):
        chance = random.Random(f"{name} {case.id}")
        if chance.random() < errors:
            raise RuntimeError("The upstream server closed the connection without a reply.")
        right = chance.random() > (1 - rate) * (2.5 if case.fields["language"] == "Japanese" else 0.5)
        team = case.expected if right else TEAMS[TEAMS.index(case.expected) - 1]
        waffle = "" if right else "Let me think about what this customer needs. " * 3 * wordy + "\nAnswer: "
        return ek.Reply(waffle + team, cost_usd=cost)

    return ek.run(workload, ek.App(answer, name=name, version="1"))


def with_remarks(run, note, tags):
    for case_id in run.results.query("outcome == 'fail'")["case_id"][:4]:
        run.mark(case_id, False, note=note, tags=tags, by="Ana")


def everyday(**stakes):
    criteria = [ek.Criterion(min_pass_rate=0.75), ek.Criterion(max_error_rate=0.05)]
    objective = "Route each support ticket to the right team, so that nobody has to read it first."
    workload = ek.Workload("tickets", cases=tickets(60), graders=["label"], criteria=criteria, objective=objective)
    field = [("small", 0.8, 0.0001), ("large", 0.93, 0.0004), ("tiny", 0.55, 0.00002)]
    runs = [routed(workload, *entry) for entry in field]
    with_remarks(runs[1], "It reads a late parcel as an app fault.", ["misread"])
    return ek.rank(runs, **stakes)


def crowded():
    criteria = [
        ek.Criterion(min_pass_rate=0.7),
        *(ek.Criterion(max_failures=9, where={"plan": case["plan"], "language": "English"}) for case in tickets(3)),
        ek.Criterion(max_failure_cost=20_000, column="loss"),
        ek.Criterion(max_error_rate=0.4),
    ]
    objective = "Route each ticket to the right team in any language, so that nobody has to read it first. " * 9
    name = "customer-support-ticket-routing-all-regions-2027-q1"
    workload = ek.Workload(name, cases=tickets(36, wordy=30), graders=["label"], criteria=criteria, objective=objective)
    runs = [
        routed(
            workload,
            f"together_ai/meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8-v{n}",
            0.9 - n * 0.02,
            None if n == 1 else 0.002 * (1 + n % 3) ** 4,
            wordy=40,
            errors=0.03 * (n % 5),
        )
        for n in range(15)
    ]
    for run in runs[:3]:
        with_remarks(
            run, "配送の遅れをアプリの不具合と読み違えています。" * 20, [f"misread {n} " * 6 for n in range(6)]
        )
    return ek.rank(runs, volume=2_500_000, failure_cost="loss")
