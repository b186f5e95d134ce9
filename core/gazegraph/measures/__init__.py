"""The measures that papers report, as tables. docs/analysis.md defines each."""
