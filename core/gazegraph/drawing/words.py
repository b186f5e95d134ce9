"""Faults in words, for the pages. The tables keep the codes, which scripts can filter by."""

_WORDS = {
    "lost": "gaze lost",
    "no_data": "the tracker sent nothing",
    "frozen": "the tracker repeated one position",
    "out_of_order": "samples came out of order",
    "repeated": "samples came twice",
    "bad_timestamp": "samples had impossible times",
    "foreign_clock": "the tracker has a clock of its own",
    "clock_jump": "the tracker's clock jumped",
    "late": "gaze came late",
    "overflow": "samples were dropped",
    "disconnected": "the tracker was disconnected",
    "reconnected": "the tracker came back",
    "tracker_changed": "another tracker took over",
    "late_marker": "a marker came late",
    "doubled_marker": "a trial marker came twice",
    "missing_start": "its start marker never came",
    "missing_end": "its end marker never came",
    "malformed_marker": "a marker could not be read",
    "marker_clock": "a marker's time did not fit its arrival",
    "markers_lost": "the marker stream went away",
    "unplaced_image": "nothing says where the image lay",
    "disk_full": "the recording could not be written",
    "recording_cut": "the recording ends in this trial",
    "cut_short": "the file ends in this trial",
    "no_position": "a fixation has no position",
    "moved_onto_surface": "gaze was moved onto the surface",
    "interrupted": "the trial was interrupted",
}


def in_words(fault: str) -> str:
    """
    >>> in_words("no_data"), in_words("dropped_frames"), in_words('two stimuli named "a_b"')
    ('the tracker sent nothing', 'dropped frames', 'two stimuli named "a_b"')
    """
    return _WORDS.get(fault, fault if " " in fault else fault.replace("_", " "))
