"""Figures quoted from papers. They stand beside measured ones and never rank."""

import functools
from pathlib import Path

import pandas as pd

SOURCES = {
    "ts2vec": "Yue et al., TS2Vec, arXiv:2106.10466v4, Tables 7 to 10: each method's own "
    "schedule, and an SVM probe for classification",
    "cost": "Woo et al., CoST, ICLR 2022, Table 1",
    "bakeoff": "Middlehurst et al., Bake off redux, as stored in tsml-eval 0.6.0: the archive's "
    "split, and a ridge classifier",
    "fits": "the README of Xu et al.'s FITS repository: trained end to end, no test window dropped",
}


@functools.cache
def _all() -> pd.DataFrame:
    return pd.read_csv(Path(__file__).with_name("published.csv"))


def published(task: str, protocol: str) -> pd.DataFrame:
    """The headline metric by method, data set and horizon. Horizon 0 is the mean over all."""
    figures = _all()[_all()["scope"].isin([task, protocol])]
    means = figures.groupby(["method", "source", "dataset"], as_index=False)["value"].mean()
    return pd.concat([figures[figures["horizon"] > 0], means.assign(horizon=0)])
