"""Runs suite.py with Debian's Python, which is the one that has pika."""
import os
import sys
from pathlib import Path

PYTHON = "/usr/bin/python3"

os.execv(PYTHON, [PYTHON, Path(__file__).with_name("suite.py"), *sys.argv[1:]])
