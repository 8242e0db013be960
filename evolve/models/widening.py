"""Reads prompts in 32 bits, on a CPU that has no instructions for 16."""

from functools import partial

import torch

_FEWEST_ROWS = 16  # with fewer, converting the weights costs more than it saves
_OUTPUTS_AT_ONCE = 256  # so that the converted weights stay in the CPU's cache


def widen_where_faster(network: torch.nn.Module) -> None:
    """The weights stay in 16 bits, so the model takes no more memory."""
    if not any(has for name, has in torch.cpu.get_capabilities().items() if name.endswith("bf16")):
        for layer in network.modules():
            if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.bfloat16:
                layer.forward = partial(_forward, layer)  # type: ignore[method-assign,unused-ignore]


def _forward(layer: torch.nn.Linear, rows: torch.Tensor) -> torch.Tensor:
    if rows.numel() < _FEWEST_ROWS * layer.in_features:
        return torch.nn.Linear.forward(layer, rows)
    wide = rows.float()
    product = torch.cat([wide @ w.float().T for w in layer.weight.split(_OUTPUTS_AT_ONCE)], dim=-1)
    return (product if layer.bias is None else product + layer.bias).to(rows.dtype)
