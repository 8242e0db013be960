import sys

from .supervisor import main

del sys.path[0]  # the folder above this package is no library
main()
