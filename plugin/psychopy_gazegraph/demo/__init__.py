"""The demo, and what it needs on a computer that has nothing."""
