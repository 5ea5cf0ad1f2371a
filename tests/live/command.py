"""The real command, with a cleaner that needs no engine. FAULT names one for it to have."""

import os
import sys

import endostream.cleaning
from endostream.cli import main
from tests.live.fakes import FakeCleaner


class Faulty(FakeCleaner):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.fault = os.environ.get("FAULT")


if __name__ == "__main__":
    endostream.cleaning.Cleaner = Faulty
    sys.exit(main())
