"""Reading the XDF files of LabRecorder, by the same profiles and markers as live streams."""

from gazegraph.io.xdf.labrecorder.reading import read

__all__ = ["read"]
