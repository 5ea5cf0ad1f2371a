"""A frame's way from raw to cleaned."""

from endostream.cleaning.cleaner import RUN_UP_SECONDS, Cleaner
from endostream.cleaning.result import Result
from endostream.limits import LONGEST_SIDE

__all__ = ["LONGEST_SIDE", "RUN_UP_SECONDS", "Cleaner", "Result"]
