"""The live pipeline: from a source, through the cleaner, to whatever shows or saves the picture."""
