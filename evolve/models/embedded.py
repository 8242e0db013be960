"""A model that runs in this process, on Hugging Face Transformers."""

import asyncio
import copy
import logging
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers

from evolve import config
from evolve.errors import EvolveError, UsageError
from evolve.models.model import Reply, Request, Thinking
from evolve.models.transcript import Transcript
from evolve.models.widening import widen_where_faster

log = logging.getLogger(__name__)

_GATHER_SECONDS = 0.05
_DEFAULT_CONTEXT = 8192  # memory grows with it, for each request in a batch


@dataclass
class _Row:
    """One request in a batch."""

    request: Request
    prompt: list[int]
    transcript: Transcript
    reply: asyncio.Future[Reply]
    tokens: list[int] = field(default_factory=list)
    decoded: str = ""
    ended: bool = False


class EmbeddedModel:
    can_continue = True
    switched_by_prompt = False
    outage = None

    def __init__(self, settings: config.Model) -> None:
        assert settings.name
        self.name, self.settings = settings.name, settings
        device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        log.info("Loading %s", self.name)
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(self.name)
            if not self._tokenizer.chat_template:
                raise UsageError(f"{self.name} is no chat model. Choose an instruction-tuned one.")
            network: Any = transformers.AutoModelForCausalLM.from_pretrained(
                self.name, dtype="auto"
            )
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise UsageError(f"{self.name} does not load. Check the name: {cause}") from None
        self._network = network.to(device)
        if device.type == "cpu":
            widen_where_faster(network)
        trained = getattr(network.config, "max_position_embeddings", _DEFAULT_CONTEXT)
        self.context = min(trained, settings.context or _DEFAULT_CONTEXT)
        self.slots = settings.slots or (4 if device.type == "cpu" else 16)
        can_think = "enable_thinking" in self._tokenizer.chat_template
        self.thinking: Thinking = "on_request" if can_think else "never"
        ends = network.generation_config.eos_token_id
        self._ends = {self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._waiting: list[_Row] = []
        self._batches: asyncio.Task[None] | None = None
        self._cached: tuple[list[int], Any] = ([], None)
        log.info("Model: %s in this process (%s; batches of %d)", self.name, device, self.slots)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text))

    async def complete(self, request: Request) -> Reply:
        chat = self._tokenizer.apply_chat_template(
            [
                {"role": "system", "content": request.system},
                {"role": "user", "content": request.user},
            ],
            add_generation_prompt=True,
            enable_thinking=bool(request.thinking_tokens),
            tokenize=False,
        )
        prompt = self._tokenizer.encode(chat + request.start, add_special_tokens=False)
        row = _Row(request, prompt, Transcript(request), asyncio.get_running_loop().create_future())
        self._waiting.append(row)
        if not self._batches or self._batches.done():
            self._batches = asyncio.create_task(self._run_batches())
        return await row.reply

    async def close(self) -> None:
        if self._batches:
            await self._batches  # its rows are cancelled by now, so it ends at the next token

    async def _run_batches(self) -> None:
        while self._waiting:
            await asyncio.sleep(_GATHER_SECONDS)
            rows, self._waiting = [row for row in self._waiting if not row.reply.done()], []
            try:
                if rows:
                    await asyncio.to_thread(torch.inference_mode()(self._generate), rows)
            except Exception as error:  # noqa: BLE001 (or its requests would wait for ever)
                for row in rows:
                    if not row.reply.done():
                        row.reply.set_exception(EvolveError(f"{self.name} failed: {error}"))

    def _generate(self, rows: list[_Row]) -> None:
        prefix, cache = self._shared_prefix([row.prompt[:-1] for row in rows])
        cache.batch_repeat_interleave(len(rows))
        # Padding goes after the shared prefix, so that one cache of it serves every row.
        width = max(len(row.prompt) for row in rows)
        gaps = [width - len(row.prompt) for row in rows]
        ids = [[0] * gap + row.prompt[prefix:] for row, gap in zip(rows, gaps, strict=True)]
        mask = self._tensor(
            [[1] * prefix + [0] * gap + [1] * (width - prefix - gap) for gap in gaps]
        )
        torch.manual_seed(rows[0].request.seed)
        while rows:
            positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -len(ids[0]) :]
            logits = self._network(
                self._tensor(ids),
                attention_mask=mask,
                position_ids=positions,
                cache=cache,
                logits_to_keep=1,
            ).logits[:, -1]
            for row, token in zip(rows, self._sample(logits, rows), strict=True):
                self._append(row, token)
            if any(row.ended for row in rows):
                going = self._tensor([index for index, row in enumerate(rows) if not row.ended])
                cache.batch_select_indices(going)
                mask, rows = mask[going], [row for row in rows if not row.ended]
            ids = [row.tokens[-1:] for row in rows]
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)

    def _shared_prefix(self, prompts: list[list[int]]) -> tuple[int, Any]:
        """The length of the prompts' common start, and a copy of the cache for it."""
        tokens, cache = self._cached
        length, known = _common_length(prompts), _common_length([*prompts, tokens])
        if known:
            cache.crop(known - len(tokens))
        else:
            cache = transformers.DynamicCache()
        if length > known:
            new = self._tensor([prompts[0][known:length]])
            self._network(new, cache=cache, logits_to_keep=1)
        self._cached = prompts[0][:length], cache
        return length, copy.deepcopy(cache)

    def _sample(self, logits: torch.Tensor, rows: list[_Row]) -> list[int]:
        best = logits.float().topk(min(40, logits.shape[-1]))
        temperatures = best.values.new_tensor(
            [[max(row.request.temperature, 1e-4)] for row in rows]
        )
        chances = (best.values / temperatures).softmax(-1)
        chances[chances.cumsum(-1) - chances > 0.95] = 0
        return [int(token) for token in best.indices.gather(1, chances.multinomial(1))]

    def _append(self, row: _Row, token: int) -> None:
        finish = "stop" if token in self._ends else None
        if not finish:
            row.tokens.append(token)
            text = self._tokenizer.decode(row.tokens).rstrip("\ufffd")  # half a character waits
            row.transcript.add(text[len(row.decoded) :])
            row.decoded = text
        is_full = len(row.tokens) >= row.request.max_tokens
        row.ended = bool(finish or row.transcript.finish or is_full or row.reply.done())
        if row.ended:
            reply = Reply(
                row.transcript.text,
                "stop" if finish else row.transcript.finish or "length",
                len(row.prompt),
                len(row.tokens),
            )
            row.reply.get_loop().call_soon_threadsafe(_deliver, row.reply, reply)

    def _tensor(self, values: list[Any]) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.long, device=self._network.device)


def _deliver(future: asyncio.Future[Reply], reply: Reply) -> None:
    if not future.done():
        future.set_result(reply)


def _common_length(sequences: list[list[int]]) -> int:
    columns = enumerate(zip(*sequences, strict=False))
    return next((at for at, column in columns if len(set(column)) > 1), min(map(len, sequences)))
