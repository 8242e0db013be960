MOST_DAYS_APART = 3


def match(statement, books):
    """Pair each line of the statement with the first unused entry of the books that fits it."""
    pairs = []
    used = set()
    for line, day, cents, payee in statement:
        for entry, booked_day, booked_cents, booked_payee in books:
            if (
                booked_cents == cents
                and booked_payee == payee
                and abs(booked_day - day) <= MOST_DAYS_APART
                and entry not in used
            ):
                used.add(entry)
                pairs.append((line, entry))
                break
    return pairs
