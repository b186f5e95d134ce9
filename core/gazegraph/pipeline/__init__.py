"""From gaze and markers to trials, one input at a time."""
