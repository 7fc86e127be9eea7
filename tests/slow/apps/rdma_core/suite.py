#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Run the tests that python3-pyverbs ships on the topology's server device.

The suite prints OK even if it skips everything. Here, every test in passes.txt
must pass, and no other may fail.
"""

import argparse
import gzip
import importlib
import os
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path("/usr/share/doc/rdma-core/tests")
VENDOR_TESTS = ("test_mlx5", "test_efa", "test_cuda")


class Result(unittest.TextTestResult):
    """Remembers the names of the tests that passed."""

    passed: set[str] = set()

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.passed.add(name_of(test))


def name_of(test: unittest.TestCase) -> str:
    return test.id().removeprefix("tests.")


def unpack(folder: Path, only: str) -> None:
    """Debian compresses the larger files. Importing is slow, so leave out what is not run."""
    if not (SOURCE / "run_tests.py").exists():
        sys.exit(f"{SOURCE} is missing: install python3-pyverbs with its documentation")
    folder.mkdir()
    for path in SOURCE.glob("*.py*"):
        if path.name.startswith(VENDOR_TESTS):
            continue
        text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if not path.name.startswith("test_") or only.encode() in text:
            (folder / path.name.removesuffix(".gz")).write_bytes(text)


def supply_address(address: str) -> None:
    """The suite looks for the address under the device's parent, and sxrc has none."""

    def add_configuration(test: unittest.TestCase, device: str, port: int, gid: int) -> None:
        test.args.append([device, port, gid, address, None])

    importlib.import_module("tests.base").RDMATestCase._get_ip_mac = add_configuration


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def load(only: str) -> unittest.TestSuite:
    folder = Path("tests").resolve()
    unpack(folder, only)
    sys.path[:0] = [str(folder.parent), str(folder)]
    sys.argv[1:] = ["--dev", os.environ["SERVER_DEV"], "--gid", os.environ["SERVER_GID"]]
    importlib.import_module("args_parser").parser.parse_args()

    everything = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module("tests"))
    supply_address(os.environ["SERVER_ADDR"])
    return unittest.TestSuite(test for test in flatten(everything) if only in name_of(test))


def expected_passes(only: str) -> set[str]:
    lines = Path(__file__).with_name("passes.txt").read_text().splitlines()
    return {line for line in lines if line and not line.startswith("#") and only in line}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the tests with this in their name")
    only = parser.parse_args().only

    result = unittest.TextTestRunner(sys.stdout, verbosity=2, resultclass=Result).run(load(only))
    expected = expected_passes(only)
    for name in sorted(Result.passed - expected):
        print(f"passed, but is not in passes.txt: {name}")
    for name in sorted(expected - Result.passed):
        print(f"should have passed: {name}")
    print(f"{len(Result.passed)} passed, {len(result.failures) + len(result.errors)} failed, "
          f"{len(result.skipped)} skipped")
    return 0 if result.wasSuccessful() and expected <= Result.passed else 1


if __name__ == "__main__":
    sys.exit(main())
