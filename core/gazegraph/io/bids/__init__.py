"""Reading and writing BIDS eye-tracking datasets."""
