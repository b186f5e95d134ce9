"""The server's copy of the run's trials, kept up by the stimulus process's patches."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from gazegraph.drawing.trial_view import Heading, Story
from gazegraph.inputs import RegionChange
from gazegraph.pipeline.viewing import ViewedFixation
from gazegraph.rois.regions import Region
from gazegraph.rois.snapshot import Snapshot
from psychopy_gazegraph.monitor.changes import Patch


class Mirror:
    def __init__(self) -> None:
        self.stories: dict[int, Story] = {}
        """By trial number."""
        self.version = 0
        self._by_image: dict[str, list[Story]] = defaultdict(list)

    def apply(self, patch: Patch) -> None:
        self.version += 1
        if patch.name == "heading":
            self._head(patch.trial, patch.rows[0])
            return
        story, rows, stop = self.stories[patch.trial], patch.rows, patch.start + len(patch.rows)
        if patch.name.startswith(("graph", "pool")):
            whose = patch.name.removesuffix("_merges")
            old = getattr(story, whose)
            if patch.name == whose:
                new = replace(
                    old, rows=np.concatenate([old.rows[: patch.start], rows, old.rows[stop:]])
                )
            else:
                new = replace(old, merges=(*old.merges[: patch.start], *rows))
            sharing = self._by_image[story.heading.stimulus.image] if whose == "pool" else [story]
            for each in sharing:
                setattr(each, whose, new)
        elif patch.name == "regions":
            for time_s, name, shape in rows:  # only the latest, as a moving ROI never stops
                region = shape and Region(name, *shape)
                story.regions[name] = [
                    RegionChange(min(time_s, story.heading.start_s), name, region)
                ]
        else:
            items = getattr(story, patch.name)
            if patch.name == "fixations":
                rows = [ViewedFixation(*row) for row in rows]
                stop = len(items)  # what is left of fixations taken back would be out of order
            items[patch.start : stop] = rows
            del items[patch.length :]

    def _head(self, number: int, heading: Heading) -> None:
        if number in self.stories:
            self.stories[number].heading = heading
            return
        group = self._by_image[heading.stimulus.image]
        pool = group[0].pool if group else Snapshot(np.empty((0, 5)), (), heading.px_per_degree)
        self.stories[number] = Story(
            heading, Snapshot(np.empty((0, 5)), (), heading.px_per_degree), pool
        )
        group.append(self.stories[number])

    def with_others(self, number: int) -> Story:
        """Return a trial that knows the run's other viewings of its image."""
        story = self.stories[number]
        group = self._by_image[story.heading.stimulus.image]
        return replace(story, earlier=[other for other in group if other is not story])
