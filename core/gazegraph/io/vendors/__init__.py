"""The formats that one module each can read."""
