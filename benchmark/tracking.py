"""MLflow as a mirror of the records: fed after the cells have run, and safe to feed again."""

import logging
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from .fingerprint import digest
from .store import Record, Store

EXPERIMENT = "twinbench"
_KEY_TAG = "twinbench.record"
_IDENTITY = (
    *("suite", "dataset", "method", "seed", "budget", "protocol", "backbone", "precision"),
    *("label_fraction", "pretrain_on", "unlabelled", "data_hash"),
)
_CURVE_POINTS = 500


def _client(uri: str) -> Any:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "10")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
    logging.getLogger("urllib3").setLevel(logging.ERROR)
    from mlflow import MlflowClient

    return MlflowClient(uri)


def _sqlite_uri(path: Path) -> str:
    return f"sqlite:///{quote(path.as_posix(), safe='/: ')}"


def _embedded_store(path: Path) -> str:
    """The database is made under another name, so that a kill cannot leave half a schema."""
    if not path.exists():
        partial = path.with_name(f".mlflow-{os.getpid()}.partial")
        try:
            _client(_sqlite_uri(partial)).search_experiments(max_results=1)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return _sqlite_uri(path)


def _runs(client: Any, experiment: str, since: int) -> Iterator[Any]:
    """Those that started at `since` or later, and any earlier one that did not finish."""
    for query in (f"start_time >= {since}", f"start_time < {since} AND status != 'FINISHED'"):
        page = client.search_runs([experiment], query)
        yield from page
        while page.token:
            page = client.search_runs([experiment], query, page_token=page.token)
            yield from page


def _start(record: Record) -> int:
    seconds = sum(record.get(part, {}).get("seconds", 0) for part in ("spent", "evaluation"))
    return int((record["finished"] - seconds) * 1000)


def _numbers(record: Record) -> dict[str, float]:
    numbers = dict(record.get("metrics", {}))
    for group in ("throughput", "spent", "evaluation", "embedding", "projection"):
        members = (record.get(group) or {}).items()
        numbers |= {f"{group}/{name}": v for name, v in members if isinstance(v, int | float)}
    return numbers


def _parameters(record: Record) -> dict[str, Any]:
    parameters = {name: record[name] for name in _IDENTITY if record.get(name) is not None}
    for group in ("config", "chosen", "code"):
        parameters |= {f"{group}.{name}": value for name, value in record.get(group, {}).items()}
    return {re.sub(r"[^\w./ -]", "_", name): value for name, value in parameters.items()}


def _log(client: Any, experiment: str, record: Record) -> None:
    from mlflow.entities import Metric, Param

    end = int(record["finished"] * 1000)
    tags: dict[str, Any] = {
        _KEY_TAG: record["key"],
        **{n: record[n] for n in ("commit", "error", "collapsed") if n in record},
    }
    for group in ("packages", "hardware", "shared_with"):
        tags |= {f"{group}.{name}": value for name, value in record.get(group, {}).items()}
    name = f"{record['dataset']} {record['method']} {record['protocol']} seed {record['seed']}"
    run = client.create_run(experiment, _start(record), {k: str(v) for k, v in tags.items()}, name)
    curve = record.get("loss_curve", [])
    steps = range(len(curve), 0, -max(1, math.ceil(len(curve) / _CURVE_POINTS)))
    metrics = [Metric(name, float(value), end, 0) for name, value in _numbers(record).items()]
    metrics += [Metric("loss", curve[step - 1], end, step) for step in reversed(steps)]
    parameters = [Param(name, str(value)) for name, value in _parameters(record).items()]
    client.log_batch(run.info.run_id, metrics, parameters)
    client.set_terminated(run.info.run_id, _status(record), end)


def _status(record: Record) -> str:
    return "FINISHED" if record["status"] == "done" else "FAILED"


def _feed(client: Any, records: list[Record], artifacts: str | None, since: int) -> int:
    found = client.get_experiment_by_name(EXPERIMENT)
    if found and found.lifecycle_stage == "deleted":
        client.restore_experiment(found.experiment_id)
    experiment = found.experiment_id if found else client.create_experiment(EXPERIMENT, artifacts)
    if not found:
        # Otherwise the UI opens on its pages for language-model traces.
        client.set_experiment_tag(experiment, "mlflow.experimentKind", "custom_model_development")
    waiting = {record["key"]: record for record in records}
    for run in list(_runs(client, experiment, since)):
        record = waiting.get(run.data.tags.get(_KEY_TAG))
        if record and run.info.status == _status(record):
            del waiting[record["key"]]
        elif record:
            # Cut off half way, or a failure that a retry has since mended.
            client.delete_run(run.info.run_id)
    for record in waiting.values():
        _log(client, experiment, record)
    return len(waiting)


def mirror(store: Store, afresh: bool = True) -> str:
    """Add the records that MLflow lacks, and say what happened.

    Unless `afresh`, records that were mirrored before are taken to be there still.
    """
    server, database = os.environ.get("MLFLOW_TRACKING_URI"), store.folder / "mlflow.db"
    # Without any password that the address holds.
    place = urlsplit(server).netloc.rpartition("@")[2] or server if server else database
    records, ledger, added = store.records(packed=False), f"mlflow-{digest(server)}", 0
    try:
        with store.lock("mlflow"):
            trusted = not afresh and bool(server or database.exists())
            mirrored = set(store.recall(ledger) or []) if trusted else set()
            if new := [record for record in records if record["key"] not in mirrored]:
                artifacts = None if server else (store.folder / "mlartifacts").as_uri()
                client = _client(server or _embedded_store(database))
                added = _feed(client, new, artifacts, min(map(_start, new)) if mirrored else 0)
                store.remember(ledger, [r["key"] for r in records if r["status"] == "done"])
    except Exception as error:
        cause = re.sub(r"//\S*@", "//", " ".join(str(error).split()))[:160]
        return (
            f"MLflow at {place} was not updated ({cause}). No result is lost: "
            f"`report --out {store.folder}` mirrors the records later."
        )
    return f"MLflow at {place} has {added} new runs."
