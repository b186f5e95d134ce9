"""A stand-in for a tracker: recorded or made-up gaze, in the rows that real senders use."""
