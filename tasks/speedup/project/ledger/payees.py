def cleaned(entries):
    """With one spelling of each payee."""
    return [(number, day, cents, payee.strip().lower()) for number, day, cents, payee in entries]
