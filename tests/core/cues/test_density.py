import importlib
from pathlib import Path

import numpy as np
import pytest

from gazegraph.cues.density import PHASES, Network, cell_centres, place_features, read_out

SCRIPTS = Path(__file__).parents[3] / "scripts" / "training"


def test_the_read_out_doubles_any_grid_and_averages_one():
    maps = read_out(np.random.default_rng(0).standard_normal((7, 37, 384), np.float32))
    assert list(maps) == ["density", *PHASES]
    for values in maps.values():
        assert values.shape == (14, 74)
        assert values.mean() == pytest.approx(1, abs=1e-4)


@pytest.mark.semantic
def test_numpy_computes_what_torch_trained(tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.syspath_prepend(SCRIPTS)
    script = importlib.import_module("density")
    nets = [script.new_net(script.PixelExamples, seed) for seed in (0, 1)]
    for net in nets:
        torch.nn.init.normal_(net.head.weight)
    script.save(nets, tmp_path / "net.npz")
    image = np.random.default_rng(0).standard_normal((48, 80, 3), np.float32)
    inputs = [
        torch.tensor(a).permute(2, 0, 1)[None] for a in (image, place_features(*cell_centres(3, 5)))
    ]
    expected = ((nets[0](*inputs) + nets[1](*inputs))[0, 1] / 2).flatten().softmax(0) * 60
    found = Network(tmp_path / "net.npz")(image)["density_second"]
    assert found.ravel() == pytest.approx(expected.tolist(), rel=0.01)
