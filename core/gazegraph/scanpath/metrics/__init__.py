"""How alike scanpaths are."""
