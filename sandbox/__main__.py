import sys

if sys.version_info < (3, 10):  # noqa: UP036 (a task may bring its own interpreter)
    sys.exit("the sandbox needs Python 3.10 or later")

from .supervisor import main

del sys.path[0]  # the folder above this package is no library
main()
