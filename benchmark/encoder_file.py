"""An encoder as one safetensors file: its weights, how it trained, and how to rebuild it."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from .store import FORMAT, Record, require_known_format, write_atomically


class StoredEncoder(NamedTuple):
    weights: dict[str, Any]
    training: Record
    card: Record | None
    """None in a file from 0.1."""


def write_encoder(path: Path, encoder: StoredEncoder) -> None:
    from safetensors.torch import save

    tensors = {name: weight.cpu().contiguous().clone() for name, weight in encoder.weights.items()}
    parts = {"format": FORMAT, "training": encoder.training, "card": encoder.card}
    metadata = {name: json.dumps(part, default=repr) for name, part in parts.items()}
    write_atomically(path, save(tensors, metadata))


def read_encoder(path: Path) -> StoredEncoder | None:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "pt") as file:
            metadata, names = file.metadata() or {}, file.keys()
            require_known_format(int(metadata["format"]), path)
            weights = {name: file.get_tensor(name) for name in names}
            training, card = metadata["training"], metadata.get("card", "null")
            return StoredEncoder(weights, json.loads(training), json.loads(card))
    except FileNotFoundError, SafetensorError, KeyError:
        return None
