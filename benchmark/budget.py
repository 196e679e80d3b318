"""Budgets, and the meter that enforces them to within one step."""

import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from .errors import UsageError

_UNITS = {"steps": "steps", "step": "steps", "s": "s", "flops": "flops"}


@dataclass(frozen=True)
class Budget:
    unit: str
    """`steps`, `s`, `flops`, or `paper` for the method's published schedule."""
    amount: float = 0

    @staticmethod
    def parse(text: str) -> "Budget":
        if text.lower() == "paper":
            return Budget("paper")
        match = re.fullmatch(r"(\d+\.?\d*(?:e\+?\d+)?) ?(steps?|s|flops)", text.lower())
        if match:
            amount, unit = float(match[1]), _UNITS[match[2]]
            if 0 < amount < math.inf and (unit != "steps" or amount.is_integer()):
                return Budget(unit, amount)
        raise UsageError(f"'{text}' is no budget; write it like 200steps, 60s, 5e12flops or paper")

    def __str__(self) -> str:
        if self.unit == "flops":
            mantissa, exponent = f"{self.amount:.14e}".split("e")
            return f"{float(mantissa):.15g}e{int(exponent)}flops"
        return "paper" if self.unit == "paper" else f"{self.amount:.15g}{self.unit}"


class Clock:
    """Seconds since it was made, counting the work that a GPU still has queued."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.start = self._now()

    def _now(self) -> float:
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
        return time.perf_counter()

    def read(self) -> float:
        return self._now() - self.start


class Meter:
    """Counts what training spends. Given an earlier run's `shares`, it replays that run."""

    def __init__(self, budget: Budget, device: torch.device, replay: Sequence[float] | None = None):
        self.budget, self.replay, self.clock = budget, replay, Clock(device)
        self.steps = self.flops = 0
        self.shares: list[float] = []

    def share(self) -> float:
        """The share of the budget spent, read once before the first step and once after each."""
        if self.replay is not None:
            share = self.replay[len(self.shares)]
        elif self.budget.unit == "s":
            share = self.clock.read() / self.budget.amount
        elif self.budget.unit == "flops":
            if self.steps and not self.flops:
                raise UsageError("this loss makes no counted FLOPs, so it would never finish")
            share = self.flops / self.budget.amount
        else:
            share = self.steps / self.budget.amount
        self.shares.append(min(share, 1.0))
        return self.shares[-1]
