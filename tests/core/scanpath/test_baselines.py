import numpy as np
import pytest
from sklearn.svm import LinearSVC

from gazegraph.scanpath.paper.baselines import linear_svm


def test_the_svm_has_liblinears_weights():
    random = np.random.default_rng(0)
    cues = (random.random((3000, 12)) @ random.random((12, 12))).astype(np.float32)
    positive = cues @ random.normal(size=12) + random.normal(size=3000) > 0
    costs = random.exponential(size=3000)
    theirs = LinearSVC(dual=False, tol=1e-10).fit(cues, positive, costs).coef_[0]
    assert linear_svm(cues, positive, costs) == pytest.approx(theirs, abs=1e-4)
