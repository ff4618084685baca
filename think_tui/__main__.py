import sys

from think_tui.cli import main

sys.exit(main())
