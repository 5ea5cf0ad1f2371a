"""Scoring a cleaner on stills whose truth is known."""
