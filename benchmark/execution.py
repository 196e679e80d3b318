"""Running one cell: pretrain or restore, then write a record for each protocol."""

import errno
import functools
import traceback
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector

from ..methods import Method, Series
from ..methods.core.control import Control, FeatureControl
from . import collapse, machine, portable
from .budget import Clock
from .cell import Cell
from .encoder_file import StoredEncoder, read_encoder, write_encoder
from .errors import UsageError, describe
from .features import Features
from .inspection import Data
from .pretraining import Pretraining
from .protocols import all_protocols
from .seeding import seeded, stream_seed
from .store import Record, Store
from .trainer import Spent, probed_part
from .views.base import View, ViewKind
from .views.classification import Labelled

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


# One for the set that is measured on, and one for a transfer's origin.
@functools.lru_cache(maxsize=2)
def _view(kind: ViewKind, data: tuple[Data, ...]) -> View:
    return kind.build(*(one.load() for one in data))


def _measured_view(cell: Cell) -> View:
    view = _view(cell.view, cell.data[:1] if cell.transfer else cell.data)
    if isinstance(view, Labelled) and cell.label_fraction is not None:
        return view.with_fewer_labels(cell.label_fraction, cell.seed)
    return view


def job_of(cell: Cell, kind: Any, device: torch.device) -> tuple[Pretraining, View]:
    view = _view(*cell.trains_on) if cell.borrows else _measured_view(cell)
    settings = cell.entrant.choice.settings
    return Pretraining(kind, settings, view, cell.setup, cell.seed, device), view


def _configuration(job: Pretraining) -> dict[str, Any]:
    """A setting may share its name with a part of the recipe, as TNC's `window` does."""
    resolved, own = job.resolved(), asdict(job.config)
    hidden = (name for name in own if name != "batch" and own[name] != resolved[name])
    return resolved | {f"method.{name}": own[name] for name in hidden}


def _training(
    spent: Spent, config: dict[str, Any], device: torch.device, company: machine.Company
) -> Record:
    """The part of a record that is known when training ends."""
    totals = dict(vars(spent))
    return {
        "config": config,
        "loss_curve": totals.pop("losses"),
        "budget_shares": totals.pop("shares"),
        "projection": collapse.of_projections(totals.pop("projections")),
        "spent": totals | {"peak_memory_bytes": machine.peak_memory(device)},
        "trained_on": machine.device_name(device),
        "shared_with": company.read(),
    }


def _control(
    kind: type[Control], cell: Cell, view: View, company: machine.Company
) -> tuple[Features | Control, Record]:
    cpu = torch.device("cpu")
    control = kind(stream_seed(cell.seed, "control"))
    if not isinstance(control, FeatureControl):
        return control, _training(Spent(), {}, cpu, company) | {"embedding": None}
    clock = Clock(cpu)
    with seeded(cell.seed, "control"):
        unlabelled = Series.padded(torch.from_numpy(view.unlabelled))
        control.fit(unlabelled, cell.view.name, view.covariates)
    training = _training(Spent(seconds=clock.read()), {}, cpu, company)
    sample = collapse.sample(Features(control, cpu), view)
    return Features(control, cpu), training | {"embedding": collapse.of_embeddings(sample, sample)}


@torch.no_grad()
def _weight_change(start: Method, trained: Method) -> float:
    """How far training moved the encoder, as a share of its weights' first length."""
    before, after = (parameters_to_vector(one.encoder.parameters()) for one in (start, trained))
    return float((after - before).norm() / before.norm())


def _network(
    job: Pretraining,
    view: View,
    cell: Cell,
    store: Store,
    company: machine.Company,
    replay: Sequence[float] | None,
) -> tuple[Method, Record]:
    def sample(model: Method) -> np.ndarray:
        with seeded(cell.seed, "control", job.device):
            return collapse.sample(Features(model, job.device), view)

    path = store.encoder_path(cell.key)
    trained_sample, stored = None, read_encoder(path)
    if stored is None:
        if cell.timed_on:
            machine.require_sole_use(job.device)
            if job.device.type == "cuda":
                # A kernel loads at its first use, which would cost a worker's first cell alone.
                job.run(replay=[0, 1])
        trained, spent = job.run(replay)
        if cell.timed_on:
            machine.require_sole_use(job.device)
        training = _training(spent, _configuration(job), job.device, company)
        label, fed = cell.entrant.choice.label, cell.trains_on[0].name
        card = portable.card_of(job.blueprint, trained, label, fed, view.scale)
        stored = StoredEncoder(probed_part(trained).state_dict(), training, card)
        trained_sample = None if trained.reads_encoder else sample(trained)
        write_encoder(path, stored)
    # Probes always read the stored weights, so a resumed run cannot differ from a fresh one.
    model = job.restore(stored.weights)
    restored_sample = sample(model)
    if trained_sample is not None and not np.allclose(trained_sample, restored_sample, atol=1e-5):
        path.unlink()
        raise UsageError("`represent` reads state that is neither a parameter nor a buffer")
    start = job.untrained()
    return model, stored.training | {
        "embedding": collapse.of_embeddings(restored_sample, sample(start)),
        "weight_change": _weight_change(start, model),
    }


def _throughput(training: Record, subject: Features | Control) -> dict[str, float]:
    spent, rates = training["spent"], {}
    if spent["steps"]:
        rates["train_steps_per_second"] = spent["steps"] / spent["seconds"]
        rates["train_series_per_second"] = spent["series"] / spent["seconds"]
    if isinstance(subject, Features):
        rates["encode_vectors_per_second"] = subject.vectors / subject.seconds
        rates["encode_timestamps_per_second"] = subject.timestamps / subject.seconds
    return rates


def _failure(cell: Cell, error: BaseException) -> Record:
    """The part of a record that tells why there is no score. A full disk ends the run instead."""
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        raise error
    plugin = cell.entrant.choice.path
    cause = (
        str(error) if isinstance(error, UsageError) else describe(error, plugin and plugin.parent)
    )
    return {"status": "failed", "error": cause, "traceback": traceback.format_exception(error)}


def record_failure(cell: Cell, store: Store, error: BaseException, **environment: Any) -> None:
    for head in store.waiting(map(cell.head, cell.protocols)):
        store.write(head | environment | _failure(cell, error))


def run_cell(
    cell: Cell,
    store: Store,
    device: torch.device,
    workers: int = 1,
    replay: Sequence[float] | None = None,
) -> None:
    """`workers` is how many this run has on this machine."""
    heads = store.waiting(map(cell.head, cell.protocols))
    if not heads:
        return
    environment = machine.environment(device)
    try:
        kind, code = cell.entrant.choice.load()
        if code != cell.entrant.code:
            raise UsageError("its code changed after this run began; run the command again")
        # Loading a plug-in, or the cell before this one, may have raised the count.
        machine.use_one_thread()
        view = _measured_view(cell)
        machine.reset_peak_memory(device)
        company = machine.Company(workers)
        subject: Features | Control
        if issubclass(kind, Control):
            subject, training = _control(kind, cell, view, company)
        else:
            model, training = _network(*job_of(cell, kind, device), cell, store, company, replay)
            measured_channels = range(view.covariates, view.unlabelled.shape[2])
            subject = Features(model, device, measured_channels if cell.borrows else None)
        training["collapsed"] = collapse.verdict(training["embedding"], training["projection"])
    except (Exception, SystemExit) as error:
        record_failure(cell, store, error, **environment)
        return
    for head in heads:
        clock, company = Clock(device), machine.Company(workers)
        try:
            with seeded(cell.seed, "control", device):
                outcome = all_protocols()[head["protocol"]].evaluate(subject, view)
            evaluation = {
                "seconds": clock.read(),
                "peak_memory_bytes": machine.peak_memory(device),
                "shared_with": company.read(),
            }
            measured = {"throughput": _throughput(training, subject), "evaluation": evaluation}
            store.write(
                head | {"status": "done"} | asdict(outcome) | measured | training | environment
            )
        except Exception as error:
            store.write(head | environment | _failure(cell, error))
