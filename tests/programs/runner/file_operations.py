# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Ordinary operations must have the same results in the current folder as in /tmp."""

import ctypes
import errno
import fcntl
import mmap
import os
import socket
import stat
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

Results = Iterator[object]
A, B = Path("a"), Path("b")


def error_of(call: Callable[..., object], *arguments: object) -> str:
    try:
        call(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
    return "no error"


def create(size: int = 0) -> int:
    fd = os.open(A, os.O_RDWR | os.O_CREAT)
    os.ftruncate(fd, size)
    return fd


def large_file() -> Results:
    data = os.urandom(3_000_001)
    A.write_bytes(data)
    yield A.read_bytes() == data
    os.truncate(A, 5)
    os.truncate(A, 9)
    yield A.read_bytes() == data[:5] + bytes(4)


def stamp_file() -> Results:
    A.touch()
    os.utime(A, (1, 1))
    A.write_bytes(b"")
    yield A.stat().st_mtime > 1


def holes() -> Results:
    fd = create()
    os.pwrite(fd, b"end", 5 << 30)
    yield os.fstat(fd).st_size, os.pread(fd, 9, (5 << 30) - 2)
    os.ftruncate(fd, 0)
    os.posix_fallocate(fd, 0, 10_000)
    os.fsync(fd)
    yield os.fstat(fd).st_size, os.lseek(fd, 0, os.SEEK_HOLE) >= 0


def appends_while_watched() -> Results:
    def append(line: bytes) -> None:
        with A.open("ab", buffering=0) as log:
            for _ in range(200):
                log.write(line)

    A.touch()
    writers = [threading.Thread(target=append, args=(b"%d...\n" % n,)) for n in range(3)]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        A.stat()
        A.read_bytes()
    yield sorted(A.read_bytes().split())


def mappings() -> Results:
    fd = create(8192)
    with mmap.mmap(fd, 8192) as shared, mmap.mmap(fd, 8192, mmap.MAP_PRIVATE) as private:
        shared[4090:4100] = b"0123456789"
        yield os.pread(fd, 10, 4090), A.read_bytes()[4090:4100], private[4090:4100]
        os.pwrite(fd, b"written", 0)
        private[100:104] = b"mine"
        yield shared[:7], shared[100:104]
    yield A.read_bytes()


def mapping_of_an_appended_file() -> Results:
    fd = os.open(A, os.O_RDWR | os.O_CREAT | os.O_APPEND)
    os.write(fd, b"first")
    with mmap.mmap(fd, 5) as shared:
        shared[0:1] = b"F"
        shared.flush()
    os.write(fd, b" second")
    os.close(fd)
    yield A.read_bytes()


def unlinked_files() -> Results:
    fd = create()
    A.unlink()
    os.write(fd, b"still here")
    os.ftruncate(fd, 5)
    os.fchmod(fd, 0o640)
    yield os.pread(fd, 99, 0), os.fstat(fd).st_nlink, os.fstat(fd).st_mode, os.listdir()
    yield Path(f"/proc/self/fd/{fd}").read_bytes()


def file_without_a_name() -> Results:
    fd = os.open(".", os.O_TMPFILE | os.O_RDWR, 0o600)
    os.write(fd, b"named later")
    os.link(f"/proc/self/fd/{fd}", B, src_dir_fd=fd)
    yield B.read_bytes(), os.listdir()


def links() -> Results:
    A.write_text("one")
    os.link(A, B)
    B.write_text("two")
    yield A.read_text(), A.stat().st_nlink, A.samefile(B)
    os.symlink("odd, \"name\"\n", "link")
    os.utime("link", (1, 2), follow_symlinks=False)
    yield os.readlink("link"), os.lstat("link").st_mtime, error_of(os.stat, "link")


def renames() -> Results:
    at_cwd, exchange = -100, 2
    A.write_text("old")
    B.write_text("new")
    yield ctypes.CDLL(None).renameat2(at_cwd, b"a", at_cwd, b"b", exchange), A.read_text()
    with A.open() as replaced:
        B.replace(A)
        yield replaced.read(), A.read_text(), os.listdir()
    os.makedirs("x/y")
    folder = os.open("x/y", os.O_RDONLY)
    os.rename("x", "z")
    os.mkdir("inner", dir_fd=folder)
    yield os.listdir("z/y")


def errors() -> Results:
    A.touch()
    os.makedirs("x/y")
    yield error_of(os.open, A, os.O_CREAT | os.O_EXCL), error_of(os.mkdir, A)
    yield error_of(os.rmdir, "x"), error_of(os.unlink, "x"), error_of(os.rename, A, "x")
    yield error_of(os.stat, "a/b"), error_of(os.stat, B), error_of(os.mkdir, "n" * 300)


def attributes() -> Results:
    fd = os.open(A, os.O_WRONLY | os.O_CREAT, 0o444)
    os.write(fd, b"read-only")
    os.ftruncate(fd, 4)
    status = A.stat()
    yield status.st_mode, status.st_size, status.st_uid, status.st_gid
    yield -1 < time.time() - status.st_mtime < 5
    os.utime(A, ns=(1_000_000_001, 2_000_000_002))
    yield A.stat().st_atime_ns, A.stat().st_mtime_ns
    os.chown(A, 12, 34)
    yield A.stat().st_uid, A.stat().st_gid


def fifos_and_sockets() -> Results:
    os.mkfifo(A)
    fd = os.open(A, os.O_RDWR)
    A.write_text("through")
    yield stat.S_ISFIFO(A.stat().st_mode), os.read(fd, 99)
    with socket.socket(socket.AF_UNIX) as server, socket.socket(socket.AF_UNIX) as client:
        server.bind("b")
        server.listen()
        client.connect("b")
        client.send(b"hello")
        yield B.is_socket(), server.accept()[0].recv(99)


def locks() -> Results:
    fcntl.flock(create(), fcntl.LOCK_EX)
    yield error_of(fcntl.flock, create(), fcntl.LOCK_EX | fcntl.LOCK_NB)


def programs() -> Results:
    A.write_text("#!/bin/sh\nexit 7\n")
    A.chmod(0o755)
    yield os.system("./a")


def many_files() -> Results:
    """More than the test lets the host keep open, while a deleted one is in use."""
    fd = create(3)
    A.unlink()
    os.mkdir("x")
    folder = os.open("x", os.O_PATH)
    for n in range(400):
        Path(f"a rather long name, number {n}").write_text(str(n))
    yield sorted(os.listdir())
    yield sum(int(path.read_text()) for path in Path().glob("a *"))
    os.mkdir("inner", dir_fd=folder)
    yield os.fstat(fd).st_size, os.listdir("x")


def results_in(folder: str, operation: Callable[[], Results]) -> list[object]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        os.chdir(scratch)
        return list(operation())


def main() -> None:
    here = os.getcwd()
    models = dict.fromkeys(
        (large_file, holes, appends_while_watched, mappings, mapping_of_an_appended_file,
         unlinked_files, links, renames, errors, attributes, fifos_and_sockets, locks,
         programs, many_files, stamp_file), "/tmp")
    # The guest's /tmp is on overlayfs, which in Linux 6.1 refuses O_TMPFILE.
    models[file_without_a_name] = "/dev/shm"
    for operation, model in models.items():
        expected, actual = results_in(model, operation), results_in(here, operation)
        if actual != expected:
            sys.exit(f"{operation.__name__} gives {actual}, and in {model} {expected}")
    print(f"{len(models)} kinds of operation agree")


main()
