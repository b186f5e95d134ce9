"""Gaze and markers over Lab Streaming Layer."""

import uuid
from pathlib import Path


def private_settings(folder: Path) -> Path:
    """Write LSL settings for `LSLAPICFG` that keep a group of processes to themselves.

    Their traffic stays on this computer, and they neither see nor are seen by other streams.
    """
    text = Path(__file__).with_name("loopback.cfg").read_text(encoding="utf-8")
    path = folder / "lsl_api.cfg"
    session = f"[lab]\nSessionID = gazegraph-{uuid.uuid4().hex}"
    path.write_text(text.replace("[lab]", session), encoding="utf-8")
    return path
