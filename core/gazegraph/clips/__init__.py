"""Video: reading clips, their motion and cuts, and ROIs that follow what they lie on."""
