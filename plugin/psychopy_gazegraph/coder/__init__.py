"""gazegraph in an experiment that is written in code."""
