"""Cue maps: what an image shows, place by place."""
