from dataclasses import replace

import pytest
from PIL import Image

from gazegraph import GazegraphError
from gazegraph.geometry import Screen
from gazegraph.images import ImageFolder
from gazegraph.inputs import TrialStart
from gazegraph.io.xdf.layout import Setup
from gazegraph.io.xdf.writer import Writer
from gazegraph_experiments.order import order_for
from psychopy_gazegraph.launch import Plan


def stopped_after_one(plan):
    order = order_for(plan, ImageFolder(plan.images))
    writer = Writer(order.record, Setup(Screen(), observer=plan.observer, notes=order.notes))
    writer.add_entry(0.0, TrialStart(0.0, trial=str(order.remaining[0].number)))
    writer.close()
    return order


def test_a_resumed_run_keeps_its_duration_and_refuses_another_seed(tmp_path):
    for name in "abcde":
        Image.new("RGB", (8, 8)).save(tmp_path / f"{name}.png")
    plan = Plan(images=str(tmp_path), observer="s1", out=str(tmp_path))
    assert order_for(plan, ImageFolder(tmp_path)).notes["duration_s"] == 3
    first = stopped_after_one(replace(plan, duration_s=5, seed=7))
    resumed = replace(plan, resume=True)
    second = stopped_after_one(resumed)
    assert second.notes["duration_s"] == 5
    assert second.remaining == first.remaining[1:]
    assert stopped_after_one(replace(resumed, duration_s=2, seed=7)).notes["duration_s"] == 2
    with pytest.raises(GazegraphError, match="order of --seed 7"):
        stopped_after_one(replace(resumed, seed=8))
