"""Any number of made-up tickets, for the benchmarks."""

TEAMS = ("account", "billing", "shipping", "technical")


def ticket(number, chance):
    return {
        "id": f"t{number}",
        "input": f"Ticket {number}. " + "Something is wrong with my order. " * chance.randint(1, 8),
        "expected": chance.choice(TEAMS),
        "language": chance.choice(["en", "de", "es"]),
    }


def routed(case, chance, skill):
    """The right team with a chance of `skill`, and otherwise any."""
    return case["expected"] if chance.random() < skill else chance.choice(TEAMS)
