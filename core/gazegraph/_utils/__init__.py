"""What every package needs and none is about."""
