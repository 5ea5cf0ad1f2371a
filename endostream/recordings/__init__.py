"""Cleaning and reviewing files and archives."""
