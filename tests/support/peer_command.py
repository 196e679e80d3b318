"""The authors' classification run on `ucr-mini`: `python peer_command.py [DATA_DIR]`.

Their loader no longer runs on current pandas, so twinbench's reads the files.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from ts2vec import TS2Vec
from ts2vec.tasks._eval_protocols import fit_svm

from twinbench import datasets
from twinbench.benchmark.views.classification import SERIES


def accuracy(source):
    view = SERIES.build(datasets.load(source))
    np.random.seed(0)  # noqa: NPY002
    torch.manual_seed(0)
    model = TS2Vec(1, device="cpu", batch_size=8, max_train_length=3000)
    model.fit(view.unlabelled)
    train, test = (
        model.encode(x, encoding_window="full_series") for x in (view.unlabelled, view.test)
    )
    return fit_svm(train, view.train_labels).score(test, view.test_labels)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1]) if sys.argv[1:] else None
    sources = [datasets.find(name, folder) for name in datasets.SUITES["ucr-mini"].datasets]
    print(np.mean(list(map(accuracy, sources))))
