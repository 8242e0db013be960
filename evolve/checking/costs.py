"""Finds out whether the seed fits the limits and the model, and how long a run would take."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import cast

from evolve import config
from evolve.checking.findings import Estimate, Finding
from evolve.errors import UsageError
from evolve.evaluation import Job, WorkerPool, first_seed
from evolve.models import Model
from evolve.models.tokens import TokenMeter
from evolve.operators.composer import Composer
from evolve.program import Program
from evolve.task import Task

USUAL_CONTEXT = 8192
_REPLY_SPEED, _PROMPT_SPEED = 30, 500  # tokens a second
_HALVED = ("memory_mb", "processes", "disk_mb", "output_mb")


class UnseenModel:
    """Enough of a model to fit a prompt to, where none answers."""

    name, slots, thinking, outage = "a model that is assumed", 1, "never", None
    can_continue = switched_by_prompt = False

    def __init__(self, settings: config.Model) -> None:
        self.settings, self.context = settings, settings.context or USUAL_CONTEXT
        self.count_tokens = TokenMeter().at_most


def unseen(settings: config.Model) -> Model:
    return cast(Model, UnseenModel(settings))


async def limits(task: Task, seed: Program, *, is_costly: bool) -> Finding:
    """Children often need more than the seed, so it should get by on half."""
    allowed, used = task.config.limits, max(result.seconds for result in seed.results)
    usage = f"the seed takes {used:.2g} s of limits.seconds = {allowed.seconds:g}"
    if used > allowed.seconds / 3:
        message = f"The time limit is tight: {usage}. Raise it, or slower children will fail."
        # A search has a time budget of its own, which it is meant to use up.
        is_fault = used > allowed.seconds / 2 and seed.gain is None
        return Finding("limits", "fault" if is_fault else "warning", message)
    if not (is_costly or task.config.ray.address):
        halves = {f"limits.{name}": math.ceil(getattr(allowed, name) / 2) for name in _HALVED}
        async with WorkerPool(task.updated(halves), size=1) as pool:
            job = Job(task.seed, first_seed(task.config.seed))
            if (result := await pool.evaluate(job)).status == "crashed":
                cause = result.feedback.replace("stopped at", "is stopped at")
                message = f"A limit is tight: with half of each, the seed {cause}. Raise [limits]."
                return Finding("limits", "warning", message)
    return Finding("limits", "ok", f"The limits leave room: {usage}.")


def prompt(composer: Composer, model: Model) -> tuple[Finding, int]:
    """With the number of tokens in the first prompt."""
    is_a_guess = isinstance(model, UnseenModel) and not model.settings.context
    try:
        order = composer.from_seed(model)
    except UsageError as error:
        is_sure = not is_a_guess or "template" in str(error)
        return Finding("prompt", "fault" if is_sure else "warning", str(error)), model.context
    tokens = model.count_tokens(order.request.system + order.request.user)
    size = f"about {tokens:,} tokens, in the {model.context:,} of {model.name}"
    if not order.material.background.show_frozen:
        message = f"The prompt fits only without the frozen code: {size}. Give it a larger context."
        return Finding("prompt", "warning", message), tokens
    return Finding("prompt", "ok", f"The prompt fits: {size}."), tokens


def estimate(
    task: Task, seed: Program, models: Sequence[Model], prompt_tokens: int, workers: int
) -> Estimate:
    """The model and the workers run side by side, so the slower of them sets the pace."""
    budget, seconds = task.config.budget, fmean(result.seconds for result in seed.results)
    scoring = seconds * len(seed.results) / workers
    caps = [60 * (budget.minutes or math.inf), seconds * (budget.evaluations or math.inf) / workers]
    if not models:
        return Estimate(0, 0, seconds, min(caps), "no model")
    reply = TokenMeter().likely("".join(block.body for block in task.seed.blocks))
    each = prompt_tokens + 3 * reply  # later prompts show two elites too
    asking = (each - reply) / _PROMPT_SPEED + reply / _REPLY_SPEED
    pace = max(scoring, asking / max(model.slots for model in models))
    limit = math.inf if budget.samples is None else budget.samples
    samples = min(limit, (budget.tokens or math.inf) / each, min(caps) / pace)
    samples = round(samples) if math.isfinite(samples) else 100
    assumes = f"the model reads {_PROMPT_SPEED} and writes {_REPLY_SPEED} tokens a second"
    return Estimate(samples, samples * each, seconds, samples * pace, assumes)
