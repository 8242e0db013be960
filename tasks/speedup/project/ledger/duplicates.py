def repeated(entries):
    """The ids of the entries whose day, cents and payee are those of an earlier entry."""
    ids = []
    for position, (number, day, cents, payee) in enumerate(entries):
        for _, other_day, other_cents, other_payee in entries[:position]:
            if other_cents == cents and other_day == day and other_payee == payee:
                ids.append(number)
                break
    return ids
