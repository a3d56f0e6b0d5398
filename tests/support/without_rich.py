"""`jupyter resources` as it runs where rich is not installed."""

import sys

WITHOUT_RICH = [
    sys.executable,
    "-c",
    "import sys; sys.modules['rich'] = None\n"
    "from jupyter_resource_monitor._cli.main import main; sys.exit(main())",
]
