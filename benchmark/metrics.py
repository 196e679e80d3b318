"""Every metric that a protocol may give, and which way is better."""

from typing import NamedTuple

HIGHER, LOWER, COUNT = 1, -1, 0


class Metric(NamedTuple):
    title: str
    direction: int


METRICS = {
    "accuracy": Metric("Accuracy", HIGHER),
    "balanced_accuracy": Metric("Balanced", HIGHER),
    "macro_f1": Metric("Macro F1", HIGHER),
    "mse": Metric("MSE", LOWER),
    "mae": Metric("MAE", LOWER),
    "vus_pr": Metric("VUS-PR", HIGHER),
    "average_precision": Metric("AP", HIGHER),
    "f1": Metric("F1", HIGHER),
    "delay_adjusted_f1": Metric("Delay F1", HIGHER),
    "series_scored": Metric("Series scored", COUNT),
    "series_without_anomaly": Metric("Series without an anomaly", COUNT),
}

SHOWN = {
    "classification": ("accuracy", "balanced_accuracy", "macro_f1"),
    "forecasting": ("mse", "mae"),
    "anomaly": ("vus_pr", "average_precision", "f1", "delay_adjusted_f1"),
}
"""What each task's tables show. The first ranks."""

TRACES = {
    "embedding_rank": Metric("Effective rank of the embeddings", COUNT),
    "projection_rank": Metric("Effective rank of the projections", COUNT),
    "teraflops": Metric("TFLOP", COUNT),
}
"""What a study may show of training, in place of a score."""
