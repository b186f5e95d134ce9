"""What trackers send, and how it becomes gaze in screen pixels."""

from gazegraph.trackers.decoder import Decoder, decoder_for
from gazegraph.trackers.description import StreamDescription
from gazegraph.trackers.library import portable

__all__ = ["Decoder", "StreamDescription", "decoder_for", "portable"]
