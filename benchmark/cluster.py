"""Running cells on a Dask cluster whose workers share no files with this machine."""

import functools
import importlib.util
import tempfile
import threading
import time
import uuid
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..datasets import Dataset
from . import machine
from .cell import Cell
from .errors import UsageError
from .execution import record_failure, run_cell
from .inspection import Data
from .parcel import Parcel
from .store import Record, Store, write_atomically

# A cell that has lost this many workers is most likely what killed them.
_ATTEMPTS = 2
_POLL_SECONDS, _CONNECT_SECONDS, _FETCH_SECONDS = 1, 10, 120
# Seeds belong to the process, so a worker with several threads still runs one cell at a time.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class _Order:
    """All that a worker needs for a cell, apart from the data."""

    cell: Cell
    keys: list[str]
    plugin: Parcel | None
    encoder: bytes | None
    device: str
    workers: int


def _device_name(device: str) -> str:
    return machine.device_name(machine.devices(device)[0])


def _fill(order: _Order, *contents: Dataset) -> tuple[list[Record], bytes | None]:
    """Runs on a worker. Gives the cell's records, and its encoder if that is new."""
    cell, device = order.cell, machine.devices(order.device)[0]
    if [cell.head(protocol)["key"] for protocol in cell.protocols] != order.keys:
        raise UsageError("a worker has another version of twinbench; install the same on all")
    if cell.timed_on not in (None, machine.device_name(device)):
        raise UsageError(f"a time budget needs every worker to run on {cell.timed_on}")
    cell = replace(cell, data=tuple(replace(d, content=c) for d, c in zip(cell.data, contents)))
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory() as folder:
        machine.dedicate(device, cell.setup.gpu_memory)
        store = Store(Path(folder) / "out")
        encoder = store.encoder_path(cell.key)
        if order.encoder:
            write_atomically(encoder, order.encoder)
        with (
            order.plugin.unpacked(Path(folder) / "code") if order.plugin else nullcontext() as path
        ):
            entrant = replace(cell.entrant, choice=replace(cell.entrant.choice, path=path))
            run_cell(replace(cell, entrant=entrant), store, device, order.workers)
        trained = encoder.read_bytes() if encoder.exists() else None
        return store.records(), None if trained == order.encoder else trained


def _host(worker: str) -> str:
    return worker.rpartition(":")[0]


def _as_it_is(content: Dataset) -> Dataset:
    return content


class Cluster:
    def __init__(self, address: str, device: str, tell: Callable[[str], None]) -> None:
        if not importlib.util.find_spec("distributed"):
            raise UsageError("--scheduler needs Dask: pip install distributed")
        from distributed import Client

        try:
            self.client = Client(address, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"no Dask scheduler answers at {address}; give the address that "
                "`dask scheduler` prints, such as tcp://node1:8786"
            ) from error
        self.device, self.tell = device, tell
        self._data: dict[Data, Any] = {}
        self._parcel = functools.cache(Parcel.of)

    def close(self) -> None:
        self.client.close(timeout=_CONNECT_SECONDS)

    def _workers(self) -> list[str]:
        told = False
        while True:
            if self.client.status != "running":
                raise ConnectionError("the Dask scheduler has gone")
            if workers := list(self.client.nthreads()):
                return workers
            if not told:
                self.tell("Waiting for a worker to join the cluster")
            told = True
            time.sleep(_POLL_SECONDS)

    def timing(self) -> tuple[str, int]:
        """A worker's device, and the most workers that share a machine."""
        sharing = max(Counter(map(_host, self._workers())).values())
        return self.client.submit(_device_name, self.device, pure=False).result(), sharing

    def _submit(self, work: Callable[..., Any], *inputs: Any, worker: str | None = None) -> Any:
        with warnings.catch_warnings(action="ignore"):  # Dask would warn of large inputs.
            key = f"twinbench-{uuid.uuid4().hex}"
            return self.client.submit(work, *inputs, key=key, workers=worker)

    def _start(self, cell: Cell, store: Store, worker: str, workers: list[str]) -> Any:
        # As a task and not scattered, so that the scheduler can send it again if a worker dies.
        self._data = {
            data: self._data.get(data) or self._submit(functools.partial(_as_it_is, data.load()))
            for data in cell.data
        }
        heads = store.waiting(map(cell.head, cell.protocols))
        plugin, encoder = cell.entrant.choice.path, store.encoder_path(cell.key)
        order = _Order(
            replace(cell, protocols=tuple(head["protocol"] for head in heads) or cell.protocols),
            [head["key"] for head in heads or map(cell.head, cell.protocols)],
            self._parcel(plugin) if plugin else None,
            encoder.read_bytes() if encoder.exists() else None,
            self.device,
            sum(_host(other) == _host(worker) for other in workers),
        )
        contents = (self._data[data] for data in cell.data)
        return self._submit(functools.partial(_fill, order), *contents, worker=worker)

    @staticmethod
    def _collect(future: Any, cell: Cell, store: Store) -> bool:
        """Store what a worker made of a cell. False if the worker died first."""
        from distributed import CancelledError, KilledWorker

        if future.status not in ("finished", "error"):
            return False
        try:
            records, encoder = future.result(_FETCH_SECONDS)
        except CancelledError, KilledWorker, TimeoutError:
            return False
        except Exception as error:
            record_failure(cell, store, error)
            return True
        if encoder:
            write_atomically(store.encoder_path(cell.key), encoder)
        for record in records:
            store.write(record | cell.head(record["protocol"]))
        return True

    def run(
        self, cells: list[Cell], store: Store, show: Callable[[list[Cell]], None]
    ) -> Iterator[Cell]:
        """Each cell is tied to one idle worker, so that a death is blamed on that cell alone."""
        from distributed import CancelledError, wait

        waiting, attempts = deque(cells), Counter[int]()
        running: dict[str, tuple[Any, Cell]] = {}
        while waiting or running:
            workers = self._workers()
            for worker, (future, cell) in list(running.items()):
                if worker in workers and not future.done():
                    continue
                del running[worker]
                attempts[id(cell)] += 1
                if not self._collect(future, cell, store):
                    future.cancel()
                    if attempts[id(cell)] < _ATTEMPTS:
                        waiting.appendleft(cell)
                        continue
                    cause = f"{_ATTEMPTS} workers died on it, most likely out of memory"
                    record_failure(cell, store, UsageError(cause))
                yield cell
            for worker in [one for one in workers if one not in running]:
                # Cells that share an encoder wait for the one that trains it.
                keys = {cell.key for _, cell in running.values()}
                training = {key for key in keys if not store.encoder_path(key).exists()}
                ready = (place for place, cell in enumerate(waiting) if cell.key not in training)
                if (place := next(ready, None)) is not None:
                    running[worker] = (
                        self._start(waiting[place], store, worker, workers),
                        waiting[place],
                    )
                    del waiting[place]
            show([cell for _, cell in running.values()])
            if futures := [future for future, _ in running.values()]:
                with suppress(TimeoutError, CancelledError):
                    wait(futures, _POLL_SECONDS, "FIRST_COMPLETED")
