"""From what the user named, or nothing at all, to a model that is ready."""

import os
from pathlib import Path

from evolve import config
from evolve.errors import UsageError
from evolve.models.model import EMBEDDED, Model


async def connect(settings: config.Model) -> Model:
    name = settings.name
    if settings.url == EMBEDDED or (
        not settings.url and name and Path(name, "config.json").exists()
    ):
        return _embed(settings)
    from evolve.models.discovery import discover, open_endpoint  # aiohttp is slow to import

    usual_url = os.environ.get("OPENAI_BASE_URL")
    if url := settings.url or usual_url:
        key_env = settings.key_env or ("OPENAI_API_KEY" if url == usual_url else None)
        return await open_endpoint(settings.model_copy(update={"url": url, "key_env": key_env}))
    if url := await discover(name):
        return await open_endpoint(settings.model_copy(update={"url": url, "key_env": None}))
    if name and "/" in name:
        return _embed(settings)
    wanted = f"serves {name}" if name else "answers"
    raise UsageError(
        f"No model server {wanted} on this machine's usual ports. Start one, pass --url, "
        "or run a model in this process with --model HuggingFaceTB/SmolLM3-3B."
    )


def _embed(settings: config.Model) -> Model:
    if not settings.name:
        raise UsageError("Name the model to run in this process, with --model.")
    try:
        from evolve.models.embedded import EmbeddedModel
    except ImportError as error:
        raise UsageError(
            f"Running {settings.name} in this process needs {error.name}. Install the extra "
            '`local` (in a checkout: pip install ".[local]"), or pass --url.'
        ) from None
    folder = Path(settings.name)
    name = str(folder.resolve()) if folder.is_dir() else settings.name
    return EmbeddedModel(settings.model_copy(update={"url": EMBEDDED, "name": name}))
