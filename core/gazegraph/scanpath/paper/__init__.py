"""The cues, baselines and figures of Jiang et al. 2016."""
