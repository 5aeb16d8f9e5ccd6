import sys

from reasoncheck.cli import main

sys.exit(main())
