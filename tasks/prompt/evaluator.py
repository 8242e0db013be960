"""Gives the text to a model as its instructions, and checks the model's answers exactly."""

import random
from datetime import date, timedelta

FORMS = [
    ("Let's meet on {day}.", 0),
    ("The meeting is not on {other} any more, but on {day}.", 0),
    ("I fly in on {day}, so we can meet the day after.", 1),
    ("Our meeting on {day} has to be two days later.", 2),
    ("We meet on {day}. Please send your slides by {other}.", 0),
    ("The launch is on {day}, and we meet a week before it.", -7),
]
STYLES = ["{0.day} {0:%B %Y}", "{0:%b} {0.day}, {0:%Y}", "{0:%d.%m.%y}"]


def evaluate(source, model):
    return grade(source, model, messages(random.Random("train"), 12))


def held_out(source, model):
    return grade(source, model, messages(random.Random("held out"), 24))


def grade(source, model, cases):
    (instructions,) = source.values()
    assert len(instructions) <= 1000, "the text is longer than 1,000 characters"
    replies = model(list(cases), system=instructions.strip(), max_tokens=32)
    mistakes = [
        f"To {message!r} it said {reply[:60]!r}, and not {wanted!r}."
        for (message, wanted), reply in zip(cases.items(), replies, strict=True)
        if reply != wanted
    ]
    return {"accuracy": 1 - len(mistakes) / len(cases), "feedback": "\n".join(mistakes[:3])}


def messages(rng, count):
    cases = {}
    while len(cases) < count:
        form, shift = FORMS[len(cases) % len(FORMS)]
        day, style = date(2024, 1, 1) + timedelta(rng.randrange(1000)), rng.choice(STYLES)
        other = day - timedelta(rng.randrange(3, 20))
        message = form.format(day=style.format(day), other=style.format(other))
        cases[message] = (day + timedelta(shift)).isoformat()
    return cases
