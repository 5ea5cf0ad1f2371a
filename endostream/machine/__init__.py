"""The computer itself: checking it, timing it, and starting a display at boot."""
