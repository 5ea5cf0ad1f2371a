"""The sizes of frame that every part accepts."""

LONGEST_SIDE = 8192  # pixels
