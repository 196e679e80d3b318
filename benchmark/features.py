"""Frozen embeddings, which are all that a protocol learns of a method."""

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..methods import Method, Series
from ..methods.core.control import FeatureControl
from ..methods.encoders.base import chunk_size, window_by_window
from .budget import Clock
from .views.base import WINDOW


class Features:
    def __init__(self, model: Method | FeatureControl, device: torch.device) -> None:
        self.model, self.device = model, device
        self.seconds, self.timestamps, self.vectors = 0.0, 0, 0
        self._known: list[tuple[np.ndarray, np.ndarray]] = []

    def _finish(self, vectors: Tensor, clock: Clock, timestamps: int) -> np.ndarray:
        result = vectors.float().cpu().numpy()
        self.seconds += clock.read()
        self.timestamps += timestamps
        self.vectors += len(result)
        if result.ndim != 2:
            raise ValueError(f"`represent` must give (series, features), not {result.shape}")
        if not np.isfinite(result).all():
            raise FloatingPointError("the embeddings hold NaN or infinity")
        return result

    @torch.no_grad()
    def series(self, values: np.ndarray) -> np.ndarray:
        """One vector for each of (series, time, channels). Several probes share one encoding."""
        for earlier, vectors in self._known:
            if earlier is values:
                return vectors
        clock, series = Clock(self.device), Series.padded(torch.from_numpy(values))
        order = series.lengths.argsort(stable=True)
        chunks = series.lengths[order].cumsum(0) // chunk_size(self.device)
        encoded = []
        for members in order.split(chunks.unique_consecutive(return_counts=True)[1].tolist()):
            part = series.take(members)
            encoded.append(self.model.represent(Series(part.values.to(self.device), part.lengths)))
        vectors = self._finish(
            torch.cat(encoded)[order.argsort()], clock, int(series.lengths.sum())
        )
        self._known.append((values, vectors))
        return vectors

    @torch.no_grad()
    def chunks(self, values: np.ndarray, hide_last: bool = False) -> Iterator[np.ndarray]:
        """For each row of (time, channels), the features of the window that ends there.

        They come a chunk at a time, so memory does not grow with the series.
        """
        size = chunk_size(self.device) // 4
        for start in range(0, len(values), size):
            clock, first = Clock(self.device), start - (WINDOW - 1)
            rows = torch.from_numpy(values[max(0, first) : start + size]).to(self.device)
            rows = F.pad(rows, (0, 0, max(0, -first), 0), value=torch.nan)
            if isinstance(self.model, Method) and self.model.reads_encoder:
                vectors = self.model.encoder.trailing(rows, WINDOW, hide_last)
            else:
                vectors = window_by_window(self.model.represent, rows, WINDOW, hide_last)
            yield self._finish(vectors, clock, len(vectors))

    def steps(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self.chunks(values)))
