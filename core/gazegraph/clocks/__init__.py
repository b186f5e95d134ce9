"""Putting senders' timestamps on one clock."""
