"""Regions of interest: discovered from fixations, or defined by the experimenter."""
