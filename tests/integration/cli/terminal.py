"""Runs a command on a terminal and copies what it shows. When this program's input closes, it types Ctrl-C."""

import contextlib
import os
import pty
import signal
import sys
import threading

process, terminal = pty.fork()
if process == 0:
    os.execv(sys.argv[1], sys.argv[1:])


def interrupt_at_end_of_input() -> None:
    os.read(0, 1)
    os.write(terminal, b"\x03")


signal.alarm(120)
threading.Thread(target=interrupt_at_end_of_input, daemon=True).start()
with contextlib.suppress(OSError):
    while shown := os.read(terminal, 4096):
        os.write(1, shown)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]))
