"""Worker processes, each running one cell at a time, so that a crash costs only that cell."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from types import ModuleType

import torch
from filelock import Timeout

from . import machine
from .cell import Cell
from .errors import UsageError
from .execution import record_failure, run_cell
from .fingerprint import digest
from .plugins import PACKAGE, source_file
from .store import Store

# A worker needs this much for torch and a step, and this much for each value of its data.
_BYTES_PER_WORKER, _BYTES_PER_VALUE = 2 * 2**30, 40


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _set_up(device: torch.device, gpu_memory: float | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    machine.dedicate(device, gpu_memory)


def _attempt(cell: Cell, store: Store, device: torch.device, workers: int, patient: bool) -> bool:
    """False if another worker, of any run in this folder, is on this cell or trains its encoder."""
    locks = [digest(cell.key, str(cell))] + [cell.key] * (not store.encoder_path(cell.key).exists())
    with suppress(Timeout), ExitStack() as held:
        for name in locks:
            held.enter_context(store.lock(name).acquire(timeout=-1 if patient else 0))
        run_cell(cell, store, device, workers)
        return True
    return False


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """A new worker would run a caller's script again, and that script may have no guard."""
    main = sys.modules["__main__"]
    # run_all.py is the exception: it is what makes a checkout importable.
    if source_file(main) != PACKAGE / "run_all.py":
        sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


class _Worker:
    def __init__(self, device: torch.device, gpu_memory: float | None) -> None:
        self.device, self.gpu_memory = device, gpu_memory
        self.process = self._new_process()

    def _new_process(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(1, context, _set_up, (self.device, self.gpu_memory))

    def start(self, cell: Cell, store: Store, workers: int, patient: bool) -> Future[bool]:
        try:
            with _main_module_hidden(), machine.worker_environment():
                return self.process.submit(_attempt, cell, store, self.device, workers, patient)
        except BrokenProcessPool:
            self.process = self._new_process()
            return self.start(cell, store, workers, patient)


class Workers:
    """This machine's counterpart of `Cluster`."""

    def __init__(self, device: str, count: int | None) -> None:
        self.devices, self.count = machine.devices(device), count
        self._all: list[_Worker] = []
        self._callers_own = set(multiprocessing.active_children())

    def _unshared(self) -> int:
        return machine.cores() if self.devices[0].type == "cpu" else len(self.devices)

    def _fitting(self, memory: int, values: int) -> int:
        need = _BYTES_PER_WORKER + _BYTES_PER_VALUE * values
        return max(1, min(self._unshared(), memory // need))

    def timing(self) -> tuple[str, int]:
        """The device and workers of a time budget. They enter its keys, so they never drift."""
        if (self.count or 1) > self._unshared():
            raise UsageError(
                f"under a time budget workers cannot share a device; use at most {self._unshared()}"
            )
        name, *others = set(map(machine.device_name, self.devices))
        if others:
            raise UsageError("a time budget needs GPUs of one model; name one with --device")
        return name, self.count or self._fitting(machine.memory_limit(), 0)

    def assign(self, cells: list[Cell]) -> list[torch.device]:
        """Each worker's device: by default one for each GPU, or for each core that has memory."""
        machine.require_gpu_for_cap(self.devices[0], cells[0].setup.gpu_memory)
        largest = max(cell.data[0].values for cell in cells)
        timed = max(cell.timed_workers or 0 for cell in cells)
        count = timed or self.count or self._fitting(machine.free_memory(), largest)
        return [self.devices[index % len(self.devices)] for index in range(min(count, len(cells)))]

    def close(self) -> None:
        for child in set(multiprocessing.active_children()) - self._callers_own:
            child.kill()
        for worker in self._all:
            worker.process.shutdown()

    def run(
        self, cells: list[Cell], store: Store, show: Callable[[list[Cell]], None]
    ) -> Iterator[Cell]:
        """Yield each cell as it ends, well or badly, and `show` those that are running."""
        devices = self.assign(cells)
        self._all = [_Worker(device, cells[0].setup.gpu_memory) for device in devices]
        waiting, idle = deque((cell, False) for cell in cells), list(self._all)
        running: dict[Future[bool], tuple[_Worker, Cell]] = {}
        while waiting or running:
            while waiting and idle:
                worker, (cell, patient) = idle.pop(), waiting.popleft()
                running[worker.start(cell, store, len(devices), patient)] = worker, cell
            show([cell for _, cell in running.values()])
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, cell = running.pop(future)
                idle.append(worker)
                try:
                    if not future.result():
                        waiting.append((cell, True))
                        continue
                except BrokenProcessPool:
                    cause = "its process died, most likely out of memory; try fewer --workers"
                    record_failure(cell, store, UsageError(cause))
                yield cell
