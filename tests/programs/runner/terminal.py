# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Use sxrc-run's shell, gdb and a second terminal as a person would."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time

PATIENCE_SECONDS = 60


class Terminal:
    """A pseudo-terminal on which sxrc-run runs."""

    def __init__(self, *arguments: str) -> None:
        self.master, self.slave = pty.openpty()
        self.modes = termios.tcgetattr(self.slave)
        self.unread = ""
        self.resize(31, 97)
        self.process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "TERM", "setsid", "--ctty", "sxrc-run", *arguments],
            stdin=self.slave, stdout=self.slave, stderr=self.slave)

    def resize(self, rows: int, columns: int) -> None:
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def expect(self, pattern: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (match := re.search(pattern, self.unread, re.DOTALL)):
            if not select.select([self.master], [], [], max(deadline - time.monotonic(), 0))[0]:
                sys.exit(f"no {pattern!r} in {self.unread!r}")
            text = os.read(self.master, 4096).decode(errors="replace")
            print(text, end="", flush=True)
            self.unread += text
        self.unread = self.unread[match.end():]

    def type(self, keys: str, answer: str) -> None:
        os.write(self.master, keys.encode())
        self.expect(answer)

    def expect_end(self, status: int) -> None:
        assert self.process.wait(PATIENCE_SECONDS) == status, self.process.returncode
        assert termios.tcgetattr(self.slave) == self.modes, "the terminal was left changed"


def use_shell(shell: Terminal) -> None:
    shell.type("stty size; echo $SXRC_DEVICE\n", r"31 97\s+sxrc0.*ready>")
    shell.type("sh -c 'trap \"stty size; exit\" WINCH; echo $((6 * 7)); "
               "while sleep 0.1; do :; done'\n", "42")
    shell.resize(40, 120)
    shell.expect(r"40 120.*ready>")

    shell.type("sh -c 'echo $((6 * 7)); exec sleep 1000'\n", "42")
    shell.type("\x1a", r"Stopped.*ready>")
    shell.type("bg; jobs\n", r"Running.*ready>")
    shell.type("kill %1; wait; sh -c 'echo $((6 * 7)); exec sleep 1000'\n", "42")
    shell.type("\x03", "ready>")
    shell.type("echo status $?\n", r"status 130.*ready>")


def use_gdb(guest: str) -> None:
    gdb = Terminal("--join", "0", "--guest", guest, "--tty", "--", "gdb", "-q", "domain_file")
    gdb.expect(r"\(gdb\) ")
    gdb.type("break open_domain\n", r"Breakpoint 1 at.*\(gdb\) ")
    gdb.type("run\n", r"Breakpoint 1, open_domain .*\(gdb\) ")
    gdb.type("print (int)getpid() > 1\n", r"\$1 = 1.*\(gdb\) ")
    gdb.type("delete 1\n", r"\(gdb\) ")
    gdb.type("continue\n", r"exited normally.*\(gdb\) ")
    gdb.type("quit 5\n", "")
    gdb.expect_end(5)


def join_node(shell: Terminal) -> None:
    second = Terminal("--join", "1")
    second.expect("ready>")
    second.type("echo $(uname -n) $SXRC_DEVICE >/tmp/joined; exit 4\n", "")
    second.expect_end(4)
    shell.type("cat /tmp/joined\n", r"node1 sxrc1.*ready>")

    plain = subprocess.run(["sxrc-run", "--join", "1", "--stdin", "--", "tr", "a-z", "A-Z"],
                           input=b"joined", capture_output=True, check=True)
    assert plain.stdout == b"JOINED", plain


def main() -> None:
    with open(".bashrc", "w", encoding="ascii") as startup:
        startup.write("PS1='ready>'\n")
    os.environ.update(HOME=os.getcwd(), SHELL="/bin/bash", TERM="dumb")
    shell = Terminal("--nodes", "2")
    shell.expect("ready>")
    use_shell(shell)
    join_node(shell)
    use_gdb(str(shell.process.pid))
    shell.type("exit 3\n", "")
    shell.expect_end(3)


main()
