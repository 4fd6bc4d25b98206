#!/usr/bin/env python3
"""usage: man_page.py EBB. Prints ebb(1), made from what each command's --help says."""
import re
import subprocess
import sys
from collections.abc import Iterator

HEAD = """.TH EBB 1 "" "{version}"
.SH NAME
ebb \\- run backends that undo what they started
.SH SYNOPSIS
.B ebb
.I COMMAND
[\\fIOPTIONS\\fR]
.SH COMMANDS"""
TAIL = """.SH ENVIRONMENT
.TP
.B EBB_LEDGER
The ledger, unless \\-\\-ledger names it: a file, a postgres:// URL or memory.
.TP
.B EBB_LEASE
How long a silent process keeps its work. The default is 10s.
.TP
.B EBB_RETENTION
How long a finished scope can be undone, or false for ever. The default is 30d.
.TP
.B EBB_CAPACITY
How many outermost scopes one process keeps open at once. The default is 16384.
.SH EXIT STATUS
0 when done, 1 when the manifest or the work failed, 2 for wrong usage.
.SH SEE ALSO
The manual is in share/doc/ebb, below the prefix of the installation. Begin with tutorial.md."""
ENTRY = re.compile(r"^  (\S.*?)(?: {2,}|\n +)(\S.*)$", re.MULTILINE)


def output_of(*command: str) -> str:
    return subprocess.check_output(command, text=True)


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def describe(ebb: str, *command: str) -> Iterator[str]:
    own, _, subcommands = output_of(ebb, *command, "--help").partition("Subcommands:")
    if subcommands:
        for name, _ in ENTRY.findall(subcommands):
            yield from describe(ebb, *command, name)
        return
    summary, usage = own.splitlines()[:2]
    yield f".SS {roff('ebb ' + usage.split(' ', 2)[2])}\n{roff(summary)}."
    for argument, meaning in ENTRY.findall(own):
        if "--help" not in argument:
            yield f".TP\n.B {roff(argument)}\n{roff(meaning)}"


if __name__ == "__main__":
    print(HEAD.format(version=output_of(sys.argv[1], "--version").strip()), *describe(sys.argv[1]), TAIL,
          sep="\n")
