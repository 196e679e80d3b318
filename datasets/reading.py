"""What a user says about her own files, where it cannot be known from them."""

import math
from dataclasses import dataclass, fields, replace

from .tasks import DataError, Task

NONE = "none"
"""As a column's name: the file has no such column."""
_TRAINING_SHARES = {"classification": 0.7, "forecasting": 0.6, "anomaly": 0.5}


@dataclass(frozen=True)
class Reading:
    """Each field is a command-line option. An empty one is settled from the file or by default."""

    time_column: tuple[str, ...] = ()
    date_format: str | None = None
    label_column: str | None = None
    columns: tuple[str, ...] = ()
    target: str | None = None
    horizons: tuple[int, ...] = ()
    season: int | None = None
    split: tuple[float, ...] = ()
    split_seed: int = 0

    def given(self) -> set[str]:
        return {field.name for field in fields(self) if getattr(self, field.name)}

    def only(self, *names: str) -> Reading:
        return replace(Reading(), **{name: getattr(self, name) for name in names})

    def borders(self, task: Task) -> tuple[float, float]:
        """The shares at which training and validation end. Only forecasting has the second."""
        shares = self.split or (_TRAINING_SHARES[task],)
        total = 100 if max(shares) > 1 else 1
        whole = math.isclose(sum(shares), total) if len(shares) > 1 else shares[0] < total
        if not whole or min(shares) <= 0 or len(shares) > 2 + (task == "forecasting"):
            example = "0.6,0.2,0.2" if task == "forecasting" else "0.7,0.3"
            raise DataError(f"For {task}, --split takes shares that sum to 1, such as {example}.")
        train = shares[0] / total
        return train, train + shares[1] / total if len(shares) == 3 else (1 + train) / 2
