import asyncio
import subprocess
import sys
from dataclasses import replace

import pytest

from evolve import config
from evolve.models import Request, connect

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")


@pytest.fixture
def folder(tmp_path):
    """A tiny model with random weights, whose tokens are letters."""
    vocabulary = {letter: number for number, letter in enumerate("$abcdefghijklmnopqrstuvwxyz :")}
    letters = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, []))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=letters, eos_token="$")
    tokenizer.chat_template = "{% for m in messages %}{{ m.role }}:{{ m.content }} {% endfor %}"
    tokenizer.save_pretrained(tmp_path)
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    shape = transformers.LlamaConfig(
        vocab_size=len(vocabulary), initializer_range=0.5, eos_token_id=0, **sizes
    )
    transformers.LlamaForCausalLM(shape).save_pretrained(tmp_path)
    return str(tmp_path)


def test_a_batch_with_a_cached_prefix_says_what_the_library_says_to_each_prompt_alone(folder):
    first = Request("be brief", "one", max_tokens=12, seed=0, temperature=0)
    requests = [
        first,
        replace(first, user="a longer one", max_tokens=5),
        replace(first, start="so"),
    ]

    async def run():
        model = await connect(config.Model(name=folder))
        batch = await asyncio.gather(*map(model.complete, requests))
        return [*batch, await model.complete(requests[1])]

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForCausalLM.from_pretrained(folder)
    for request, reply in zip([*requests, requests[1]], asyncio.run(run()), strict=True):
        ids = torch.tensor(
            [tokenizer.encode(f"system:{request.system} user:{request.user} {request.start}")]
        )
        alone = network.generate(ids, max_new_tokens=request.max_tokens, do_sample=False)
        assert reply.text == tokenizer.decode(alone[0, ids.shape[1] :], skip_special_tokens=True)
        assert reply.prompt_tokens == ids.shape[1]


@pytest.mark.parametrize("rows", [1, 40])
def test_a_widened_layer_gives_the_same_numbers_from_the_same_weights(monkeypatch, rows):
    from evolve.models.widening import widen_where_faster

    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": False})
    torch.manual_seed(0)
    layer, values = torch.nn.Linear(32, 600).bfloat16(), torch.randn(2, rows, 32).bfloat16()
    plain = layer(values)
    widen_where_faster(layer)
    assert "forward" in vars(layer)
    assert layer.weight.dtype == torch.bfloat16
    torch.testing.assert_close(layer(values), plain, atol=0.02, rtol=0.02)


def test_the_command_ends_without_a_list_of_leaks():
    pytest.importorskip("triton")
    code = "import torch, triton.language; from evolve.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "tasks"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
