"""What TS2Vec's costliest step at length 3,000 and batch 8 adds to a fresh process."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

from step_memory import added_bytes


def test_step_memory(remark):
    found = {}
    for side in ("peer", "ours"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            found[side] = process.submit(added_bytes, side).result() / 2**30
    peer, ours = found.values()
    remark(
        f"A step at length 3,000: peer {peer:.2f} GiB, ours {ours:.2f} GiB, {ours / peer:.2f} of it"
    )
    assert min(peer, ours) > 0
