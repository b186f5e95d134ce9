"""The ROI editor. Its page draws, and all that is measured or saved happens here."""
