"""What is measured on: `resolve` a name and `find` or `download` it, or `locate` a path; `load`."""

from .catalogue import CATALOGUE, SUITES, Entry, Suite, how_to_get
from .downloads import download, downloadable
from .own import locate
from .reading import Reading
from .sources import Source, find, load, resolve
from .tasks import (
    Anomaly,
    AnomalySeries,
    Classification,
    DataError,
    Dataset,
    Forecasting,
    Task,
    content_hash,
)

__all__ = [
    "CATALOGUE",
    "SUITES",
    "Anomaly",
    "AnomalySeries",
    "Classification",
    "DataError",
    "Dataset",
    "Entry",
    "Forecasting",
    "Reading",
    "Source",
    "Suite",
    "Task",
    "content_hash",
    "download",
    "downloadable",
    "find",
    "how_to_get",
    "load",
    "locate",
    "resolve",
]
