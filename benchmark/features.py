"""Frozen embeddings, which are all that a protocol learns of a method."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..methods import Method, Series
from ..methods.core.control import FeatureControl
from ..methods.encoders.base import chunk_size, window_by_window
from .budget import Clock
from .errors import UsageError
from .views.base import WINDOW


class Features:
    def __init__(
        self, model: Method | FeatureControl, device: torch.device, channels: range | None = None
    ) -> None:
        """Given `channels`, each is encoded alone and their features stand side by side."""
        self.model, self.device, self.channels = model, device, channels
        self.seconds, self.timestamps, self.vectors = 0.0, 0, 0
        self._known: list[tuple[np.ndarray, np.ndarray]] = []

    def _by_channel(self, encode: Callable[[Tensor], Tensor], values: Tensor) -> Tensor:
        if self.channels is None:
            return encode(values)
        return torch.cat([encode(values[..., [channel]]) for channel in self.channels], 1)

    def represent(self, series: Series) -> Tensor:
        return self._by_channel(
            lambda values: self.model.represent(Series(values, series.lengths)), series.values
        )

    def _trailing(self, rows: Tensor, hide_last: bool) -> Tensor:
        if isinstance(self.model, Method) and self.model.reads_encoder:
            return self.model.encoder.trailing(rows, WINDOW, hide_last)
        return window_by_window(self.model.represent, rows, WINDOW, hide_last)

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
            encoded.append(self.represent(Series(part.values.to(self.device), part.lengths)))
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
            vectors = self._by_channel(lambda part: self._trailing(part, hide_last), rows)
            yield self._finish(vectors, clock, len(vectors))

    def steps(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self.chunks(values)))

    @torch.no_grad()
    def in_one_pass(self, values: np.ndarray) -> np.ndarray:
        """Each row's features from the whole series, its future too: never for a protocol."""
        model, clock = self.model, Clock(self.device)
        if not (isinstance(model, Method) and model.reads_encoder and model.encoder.stride == 1):
            raise UsageError("this model has no output for each step; use causal=True")
        series = Series.whole(torch.from_numpy(values).to(self.device)[None])
        return self._finish(model.encoder(series)[0], clock, len(values))
