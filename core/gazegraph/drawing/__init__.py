"""The shapes and panels that the monitor, the report and the figures share."""
