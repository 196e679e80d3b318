"""Finding the encoder that a run kept, and giving a card to one that was stored without."""

from pathlib import Path

import torch

from . import portable
from .encoder_file import StoredEncoder, read_encoder
from .errors import UsageError
from .execution import job_of
from .plan import make_plan
from .request import Request
from .store import Store, read_record


def _with_card(
    path: Path, encoder: StoredEncoder, method: object, data_dir: Path | None
) -> StoredEncoder:
    """The record beside it names the cell, whose data gives the shape and the scale again."""
    records = (r for r in Store(path.parent.parent).records() if r["encoder"] == path.stem)
    if (record := next(records, None)) is None:
        raise UsageError(f"{path} opens only inside its results folder, beside its record")
    if record["plugin"] and not isinstance(method, str):
        raise UsageError(f"{path} needs its method's file: Embedder.load(path, method='mine.py')")
    record = record | {"plugin": record["plugin"] and method}
    (cell,) = make_plan(Request.of_record(record, data_dir)).cells
    if cell.head(record["protocol"])["data_hash"] != record["data_hash"]:
        raise UsageError(
            f"{path} was trained on another copy of {record['dataset']}; give data_dir"
        )
    job, view = job_of(cell, cell.entrant.choice.load()[0], torch.device("cpu"))
    model = job.restore(encoder.weights)
    card = portable.card_of(job.blueprint, model, record["method"], record["view"], view.scale)
    return encoder._replace(card=card)


def open_encoder(path: Path, method: object, data_dir: str | Path | None) -> StoredEncoder:
    path = path.expanduser().absolute()
    if path.suffix == ".json" and (record := read_record(path)):
        path = Store(path.parent.parent).encoder_path(record["encoder"])
    encoder = read_encoder(path)
    if encoder is None:
        raise UsageError(
            f"{path} is no encoder; give a file of Embedder.save, or the record of a finished "
            "method that has a network, inside its results folder"
        )
    if encoder.card:
        return encoder
    return _with_card(path, encoder, method, Path(data_dir) if data_dir else None)
