"""What one turn of the reader feeds to the pipeline, beside what the journal says of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gazegraph.inputs import Input, Message
from gazegraph.io.xdf.layout import Entry


@dataclass
class Batch:
    entries: list[Entry] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)

    def add(self, *messages: Message) -> None:
        self.entries += messages
        self.inputs += messages

    def add_derived(self, entry: Entry, inputs: Iterable[Input]) -> None:
        """Add inputs that a reader can make again from `entry` and the raw samples."""
        self.entries.append(entry)
        self.inputs += inputs

    def extend(self, other: "Batch") -> None:
        self.entries += other.entries
        self.inputs += other.inputs
