"""The live input: reads the tracker, records it, and drives the pipeline."""
