"""SR Research's files: ASC from edf2asc, and Data Viewer's fixation reports."""
