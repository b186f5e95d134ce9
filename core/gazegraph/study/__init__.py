"""From many recordings to a study and its tables."""
