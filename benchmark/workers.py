"""Worker processes, each running one cell at a time, so that a crash costs only that cell."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress

import psutil
import torch
from filelock import Timeout

from . import machine
from .cell import Cell
from .errors import UsageError
from .execution import failure, run_cell
from .pretraining import Setup
from .store import Store

_BYTES_PER_WORKER = 2 * 2**30


def assign_devices(
    devices: list[torch.device], workers: int | None, setup: Setup
) -> list[torch.device]:
    """The device of each worker: by default one for each GPU, or each core that has memory."""
    on_cpu = devices[0].type == "cpu"
    if setup.gpu_memory and on_cpu:
        raise UsageError("--gpu-memory caps a GPU, and this run is on the CPU")
    unshared = machine.cores() if on_cpu else len(devices)
    if workers is None:
        workers = max(1, min(unshared, psutil.virtual_memory().available // _BYTES_PER_WORKER))
    if setup.budget.unit == "s" and workers > unshared:
        raise UsageError(
            f"under a time budget workers cannot share a device; use at most {unshared}"
        )
    if setup.budget.unit == "s" and len(set(map(machine.device_name, devices))) > 1:
        raise UsageError("a time budget needs GPUs of one model; name one with --device")
    return [devices[index % len(devices)] for index in range(workers)]


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _set_up(device: torch.device, gpu_memory: float | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    machine.dedicate(device, gpu_memory)


def _attempt(cell: Cell, store: Store, device: torch.device, patient: bool) -> bool:
    """False if another run that shares the folder is on this cell just now."""
    with suppress(Timeout), store.lock(cell.key).acquire(timeout=-1 if patient else 0):
        run_cell(cell, store, device)
        return True
    return False


class _Worker:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.process: ProcessPoolExecutor | None = None

    def start(self, cell: Cell, store: Store, patient: bool) -> Future[bool]:
        if self.process is None:
            context, arguments = (
                multiprocessing.get_context("spawn"),
                (self.device, cell.setup.gpu_memory),
            )
            self.process = ProcessPoolExecutor(1, context, _set_up, arguments)
        return self.process.submit(_attempt, cell, store, self.device, patient)


def run_cells(
    cells: list[Cell], store: Store, devices: list[torch.device], show: Callable[[list[Cell]], None]
) -> Iterator[Cell]:
    """Yield each cell as it ends, well or badly, and `show` those that are running."""
    # Libraries that a worker loads later read their thread count from here.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ[name] = "1"
    waiting = deque((cell, False) for cell in cells)
    idle = [_Worker(device) for device in devices]
    running: dict[Future[bool], tuple[_Worker, Cell]] = {}
    try:
        while waiting or running:
            while waiting and idle:
                worker, (cell, patient) = idle.pop(), waiting.popleft()
                running[worker.start(cell, store, patient)] = worker, cell
            show([cell for _, cell in running.values()])
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, cell = running.pop(future)
                idle.append(worker)
                try:
                    if not future.result():
                        waiting.append((cell, True))
                        continue
                except BrokenProcessPool:
                    worker.process = None
                    died = UsageError(
                        "its process died, most likely out of memory; try fewer --workers"
                    )
                    for head in map(cell.head, cell.protocols):
                        if not store.is_done(head):
                            store.write(head | failure(cell, died))
                yield cell
    finally:
        for child in multiprocessing.active_children():
            child.kill()
        for worker in [*idle, *(worker for worker, _ in running.values())]:
            if worker.process:
                worker.process.shutdown()
