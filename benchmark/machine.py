"""The device that a cell runs on: choosing it, setting it up, and describing it."""

import ctypes
import functools
import os
import platform
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil
import threadpoolctl
import torch

from .errors import UsageError
from .gpu_mode import REPEATABLE
from .plugins import PACKAGE

_PACKAGES = ("twinbench", "torch", "numpy", "scipy", "pandas", "scikit-learn", "aeon", "tsai")
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
# For libraries yet to load: numba, under MiniRocket, would raise the count of torch's OpenMP.
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
# glibc's cache holds on to the slivers left by aligning tensors. The freed tensors between them
# then cannot merge, and the heap grows by chance with each long series. It is read at start only.
_NO_THREAD_CACHE = "glibc.malloc.tcache_count=0"


def cores() -> int:
    """Physical cores, within this process's affinity and its container's quota."""
    import joblib

    return min(joblib.cpu_count(), psutil.cpu_count(logical=False) or 1)


def memory_limit() -> int:
    """Bytes, within the limits of this process's control groups, as a batch job has them."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError, IndexError):
        group = Path(Path("/proc/self/cgroup").read_text().split("0::")[1].strip())
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):
                limits.append(int(Path(f"/sys/fs/cgroup{folder}/memory.max").read_text()))
    return min(limits)


def free_memory() -> int:
    return min(psutil.virtual_memory().available, memory_limit())


class Company:
    """What else has used the machine since this was made, and so may have lowered a rate."""

    def __init__(self, workers: int) -> None:
        self.workers, self.start, self.others = workers, time.perf_counter(), self._others()

    @staticmethod
    def _others() -> float:
        spent = psutil.cpu_times()
        return spent.user + spent.system + getattr(spent, "nice", 0) - time.process_time()

    def read(self) -> dict[str, float]:
        # The system counts in ticks of 10 ms, too coarse for a shorter span than this.
        seconds = max(time.perf_counter() - self.start, 0.1)
        busy = max(0.0, self._others() - self.others) / seconds
        return {"workers": self.workers, "other_busy_cores": round(busy, 1)}


def devices(name: str) -> list[torch.device]:
    """The devices meant by `auto`, `cpu`, `cuda` or `cuda:1`."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    options = {"auto": gpus or ["cpu"], "cpu": ["cpu"], "cuda": gpus, **{g: [g] for g in gpus}}
    if not options.get(name.lower()):
        usable = ", ".join(option for option, meant in options.items() if meant)
        raise UsageError(f"there is no device '{name}' here; the choices are: {usable}")
    return [torch.device(device) for device in options[name.lower()]]


def require_gpu_for_cap(device: torch.device, gpu_memory: float | None) -> None:
    if gpu_memory and device.type != "cuda":
        raise UsageError("--gpu-memory caps a GPU, and this run is on the CPU")


@contextmanager
def worker_environment() -> Iterator[None]:
    """For processes started inside. The caller's own environment is left as it was."""
    tunables = filter(None, [_NO_THREAD_CACHE, os.environ.get("GLIBC_TUNABLES")])
    settings = _ONE_THREAD | {"GLIBC_TUNABLES": ":".join(tunables)}
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)


def use_one_thread() -> None:
    """So that sums have one order however many workers there are, and none waits on another."""
    torch.set_num_threads(1)
    threadpoolctl.threadpool_limits(1)


def dedicate(device: torch.device, gpu_memory: float | None = None) -> None:
    """Set up a process that does nothing but run cells."""
    os.environ.update(_ONE_THREAD)
    use_one_thread()
    torch.set_flush_denormal(True)
    if _GLIBC:
        # Keep freed memory, or every step pays a page fault for each page of its activations.
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
        _GLIBC.mallopt(_M_MMAP_MAX, 0)
    require_gpu_for_cap(device, gpu_memory)
    if device.type == "cuda":
        REPEATABLE.apply()
        torch.cuda.set_device(device)
        total = torch.cuda.get_device_properties(device).total_memory
        share = min(1.0, gpu_memory * 2**30 / total) if gpu_memory else 1.0
        torch.cuda.set_per_process_memory_fraction(share, device)
        # Starting the context and cuBLAS is no method's work, so it happens before any clock.
        (torch.ones(8, 8, device=device) @ torch.ones(8, 8, device=device)).cpu()


def require_sole_use(device: torch.device) -> None:
    """Seconds on a GPU that another process also uses measure that process as well."""
    if device.type != "cuda":
        return
    query = ["nvidia-smi", "--query-compute-apps=gpu_uuid", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=True).stdout
    if listed.count(str(torch.cuda.get_device_properties(device).uuid)) > 1:
        raise UsageError(f"another process is using {device}; a time budget needs a GPU to itself")


def reset_peak_memory(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
    if _GLIBC:
        _GLIBC.malloc_trim(0)
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")


def peak_memory(device: torch.device) -> int:
    """Bytes: a GPU's tensors, or the whole process. Outside Linux it is the present size."""
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device)
    with suppress(OSError, IndexError):
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    return psutil.Process().memory_info().rss


@functools.cache
def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    with suppress(OSError, KeyError):
        cpu = dict(re.findall(r"(.+?)\t+: (.*)", Path("/proc/cpuinfo").read_text()))
        # A virtual machine may give all generations of a make one name.
        return f"{cpu['model name']} (family {cpu['cpu family']}, model {cpu['model']})"
    return platform.processor() or platform.machine()


@functools.cache
def environment(device: torch.device) -> dict[str, Any]:
    packages, commit = {"python": platform.python_version()}, None
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            packages[name] = metadata.version(name)
    if (PACKAGE / ".git").exists():
        with suppress(OSError):
            query = ["git", "-C", str(PACKAGE), "describe", "--always", "--dirty", "--abbrev=12"]
            commit = subprocess.run(query, capture_output=True, text=True).stdout.strip()
    hardware = {
        "device": device_name(device),
        "device_type": device.type,
        "cores": cores(),
        "memory_bytes": psutil.virtual_memory().total,
        "platform": platform.platform(),
    }
    return {"packages": packages, "commit": commit, "hardware": hardware}
