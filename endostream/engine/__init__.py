"""Engines: the networks' four graphs, compiled by a back end for one size."""
