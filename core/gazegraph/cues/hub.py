"""Files of pretrained models, from the Hugging Face hub or from its cache on this computer."""

from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

_ANSWER_S = 3.0


def _answers(model: str) -> bool:
    """Ask the hub once. A download would try again and again, and wait long each time."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    answered = Event()

    def ask() -> None:
        with suppress(Exception):  # each of the hub's HTTP clients has errors of its own
            get_hf_file_metadata(hf_hub_url(model, "config.json"), timeout=_ANSWER_S)
            answered.set()

    # On a thread, because no time-out covers the look-up of a host's name.
    asking = Thread(target=ask, name="gazegraph-hub", daemon=True)
    asking.start()
    asking.join(_ANSWER_S)
    return answered.is_set()


def hub_file(model: str, name: str) -> Path:
    """Return a model's file. The network is used only if it has never been downloaded."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(model, name), str):
        return Path(cached)
    if not _answers(model):
        raise ConnectionError("the hub does not answer")
    return Path(hf_hub_download(model, name))
