MOST_DAYS_APART = 3


def match(statement, books):
    """Pair each line of the statement with the first unused entry of the books that fits it."""
    pairs = []
    used = set()
    for line_id, day, cents, payee in statement:
        for entry_id, booked_day, booked_cents, booked_payee in books:
            if (
                booked_cents == cents
                and booked_payee == payee
                and abs(booked_day - day) <= MOST_DAYS_APART
                and entry_id not in used
            ):
                used.add(entry_id)
                pairs.append((line_id, entry_id))
                break
    return pairs
