"""Experiments that ship with gazegraph."""
