import sys

from softshadow_plugin.cli.main import main

sys.exit(main())
