import sys

from shepherd_ros.cli.main import main

sys.exit(main())
