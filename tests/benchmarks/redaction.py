"""How many mentions of a name a redacted export leaves and lists, what else it blanks, and how long it takes.

Run: python -m tests.benchmarks.redaction [--cases 5000]

In `named_tickets.txt`, a blank line parts the tickets. Each has a line for the redacted value, the message and the
reply. ⟦…⟧ marks a mention of that customer, ‹…› an everyday use of a word in some customer's name, and {…} another
person, who counts neither way. A model wrote and labelled them.
"""

import argparse
import random
import re
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import evalkit as ek
from evalkit.api.result import state_of
from evalkit.evidence.export import write_export
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.redact.words import WORD
from evalkit.schema import WITHHELD

TICKETS = Path(__file__).with_name("named_tickets.txt")
MARKED = re.compile(r"⟦(?P<name>.*?)⟧|‹(?P<everyday>.*?)›|\{(?P<other>.*?)\}|(?P<plain>[^⟦‹{]+)")


def labelled(line):
    """The text, and its stretches as (kind, positions)."""
    text, stretches = "", []
    for match in MARKED.finditer(line.replace("\\n", "\n")):
        stretch = match[match.lastgroup]
        stretches.append((match.lastgroup, range(len(text), len(text) + len(stretch))))
        text += stretch
    return text, stretches


def blanked_positions(text, shown):
    match = re.fullmatch("(.+?)".join(map(re.escape, shown.split(WITHHELD))), text, re.DOTALL)
    return {place for group in range(1, len(match.groups()) + 1) for place in range(*match.span(group))}


def run_of(cases, folder):
    workload = ek.Workload("tickets", cases=cases, graders=[lambda reply, case: True])
    return state_of(ek.run(workload, ek.Recorded("reply sent"), runs_dir=folder / "runs")).stored


def accuracy(path, folder):
    tickets = [block.splitlines() for block in path.read_text(encoding="utf-8").strip().split("\n\n")]
    cases = [
        {"id": f"t{number}", "customer": name, "input": labelled(message)[0], "reply sent": labelled(reply)[0]}
        for number, (name, message, reply) in enumerate(tickets)
    ]
    receipt = write_export(run_of(cases, folder), folder / "out.zip", Withhold(["customer"]))
    found, results = receipt["search"]["found"], ek.load_run(folder / "out.zip").results
    tally, useful = Counter(tickets=len(tickets)), set()
    for case, (_, *lines), (_, row) in zip(cases, tickets, results.iterrows(), strict=True):
        here = [one for one in found if any(f"case {case['id']}," in place for place in one["places"])]
        listed = {one["text"] for one in here if one["kind"] != "everyday word"}
        for line, shown in zip(lines, (row["input"], row["reply"]), strict=True):
            text, stretches = labelled(line)
            gone = blanked_positions(text, shown)
            for kind, places in stretches:
                stretch = text[places.start : places.stop]
                if kind == "name":
                    left = "".join(text[at] for at in places if at not in gone and text[at].isalpha())
                    naming = {word for word in listed if word in stretch or stretch in word} if left else set()
                    useful |= naming
                    tally.update({"mentions": 1, "mentions left": bool(left), "left and listed": bool(naming)})
                    print(f"left{', listed' * bool(naming)}: {stretch} ({case['customer']})\n" * bool(left), end="")
                elif kind != "other":
                    words = [word for word in WORD.finditer(text, places.start, places.stop) if word[1]]
                    wrong = [word[1] for word in words if word.start() in gone]
                    tally.update({"other words": len(words), "other words blanked": len(wrong)})
                    if kind == "everyday":
                        tally.update({"everyday uses": 1, "everyday uses blanked": bool(wrong)})
                    print(f"blanked: {wrong} ({case['customer']})\n" * bool(wrong), end="")
    entries = [one for one in found if one["kind"] != "everyday word"]
    tally.update({"entries in the list": len(entries), "entries for a mention": len(useful)})
    print("".join(f"{name}: {number}\n" for name, number in tally.items()))
    return cases


def speed(cases, size, folder):
    chance = random.Random(0)

    def invented():
        return "".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(3)).title()

    many = []
    for number in range(size):
        case, first = cases[number % len(cases)], invented()
        texts = {"input": f"{case['input']} {first}", "reply sent": f"Dear {first}, {case['reply sent']}"}
        many.append({"id": f"t{number}", "customer": f"{first} {invented()}", **texts})
    stored, seconds = run_of(many, folder), []
    for redact in ((), ["customer"]):
        started = time.process_time()
        write_export(stored, folder / "many.zip", Withhold(redact))
        seconds.append(time.process_time() - started)
    print(f"{size:,} cases: {seconds[0]:.1f} s of CPU plain, {seconds[1]:.1f} s redacted and searched")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("tickets", nargs="?", type=Path, default=TICKETS)
    parser.add_argument("--cases", type=int, default=0)
    arguments = parser.parse_args()
    with TemporaryDirectory() as temporary:
        measured = accuracy(arguments.tickets, Path(temporary))
        if arguments.cases:
            speed(measured, arguments.cases, Path(temporary))
