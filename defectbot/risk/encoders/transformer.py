"""The mean of a pretrained transformer's last layer, over a file's first 512 tokens."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging

from defectbot.core.device import Device
from defectbot.core.errors import UsageError
from defectbot.risk.arrays import Array, Arrays
from defectbot.risk.comments import without_comments
from defectbot.risk.encoders import Examples
from defectbot.risk.sources import Document
from defectbot.torch_device import has_fast_bfloat16, torch_device

LEARNS_FROM_LABELS = False
MAX_TOKENS = 512
_CHARACTERS_READ = 30 * MAX_TOKENS


def fit(examples: Examples, transformer: str, device: Device) -> Arrays:
    return {"name": np.array(transformer)}


def reader(state: Arrays, device: Device) -> Callable[[Document], Array]:
    name, where = str(state["name"]), torch_device(device)
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        network = AutoModel.from_pretrained(name, trust_remote_code=False).eval()
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise UsageError(f'the transformer "{name}" cannot be loaded: {reason}') from error
    network.to(where, torch.bfloat16 if has_fast_bfloat16(where) else torch.float32)
    length = min(MAX_TOKENS, tokenizer.model_max_length)

    @cache  # most edits leave a file's first tokens as they were
    def pooled(tokens: tuple[int, ...]) -> Array:
        with torch.inference_mode():
            layer = network(input_ids=torch.tensor([tokens], device=where)).last_hidden_state[0]
        mean: Array = layer.float().mean(0).cpu().numpy()
        return mean

    def vector(document: Document) -> Array:
        code = " ".join(without_comments(document.path, document.text()).split())[:_CHARACTERS_READ]
        return pooled(tuple(tokenizer(code, truncation=True, max_length=length)["input_ids"] or [0]))

    return vector
