from .duplicates import repeated
from .matching import match
from .payees import cleaned


def reconcile(statement, books):
    """Which entries agree, which the books lack, and which they seem to hold twice."""
    statement, books = cleaned(statement), cleaned(books)
    pairs = match(statement, books)
    matched = {line for line, _ in pairs}
    return {
        "pairs": pairs,
        "missing": [entry[0] for entry in statement if entry[0] not in matched],
        "repeated": repeated(books),
    }
