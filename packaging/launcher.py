#!python
"""The wheel's `imgpipe` command. It becomes the real one, without importing the package."""

import os
import signal
import sys
from importlib.util import find_spec

package = find_spec("imgpipe")
if not package or not package.origin:
    sys.exit("imgpipe: its Python package is missing")
# Python ignores these, and the command would inherit that.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
os.execv(os.path.join(os.path.dirname(package.origin), "imgpipe"), sys.argv)
