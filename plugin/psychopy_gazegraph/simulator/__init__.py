"""Stand-ins for a tracker, over LSL."""
