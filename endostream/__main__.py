import sys

from endostream.cli import main

sys.exit(main())
