"""Throughput and memory of a paid run, against the tests' stand-in on loopback. It measures no accuracy.

python -m benchmarks.paid throughput FOLDER_OF_PDFS
python -m benchmarks.paid memory FOLDER_OF_PDFS
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.standin import KEY, StandIn, echo


def run(pdfs, copies, delay, *overrides):
    """Seconds, calls, and the peak megabytes of the parent and of the largest worker."""
    server = StandIn()
    server.delay = delay

    def answer(body):
        server.requests.clear()
        return echo(body)

    server.answer = answer
    with tempfile.TemporaryDirectory() as folder:
        documents = [{"id": f"{pdf.stem}-{n}", "pdf": str(pdf)} for n in range(copies) for pdf in pdfs]
        manifest = Path(folder) / "manifest.json"
        manifest.write_text(json.dumps({"documents": documents}), encoding="utf-8")
        command = [sys.executable, "-m", "harness", "+experiment=strips_250", *server.overrides(), *overrides]
        command += [f"corpus.path={manifest}", f"cache.dir={folder}/cache", f"hydra.run.dir={folder}/run"]
        started, parent, worker = time.monotonic(), 0, 0
        environment = os.environ | {"ANTHROPIC_API_KEY": KEY}
        process = psutil.Popen([*command, "model.concurrency=16"], env=environment, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            try:
                parent = max(parent, process.memory_info().rss)
                worker = max([worker, *(child.memory_info().rss for child in process.children())])
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.2)
        seconds = time.monotonic() - started
    server.close()
    if process.returncode:
        sys.exit(f"The run ended with status {process.returncode}.")
    return seconds, len(server.arrivals), parent / 1e6, worker / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["throughput", "memory"])
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    pdfs = sorted(args.folder.resolve().glob("*.pdf"))
    if args.measure == "throughput":
        for qa in ("none", "same"):
            seconds, calls, _, _ = run(pdfs, 1, 8.0, f"qa={qa}")
            ideal = calls * 8 / 16
            print(
                f"qa={qa}: {calls} calls in {seconds:.0f} s; ideal {ideal:.0f} s; {seconds / ideal:.2f} times"
            )
    else:
        for copies in (1, 10):
            _, calls, parent, worker = run(pdfs, copies, 0.2, "qa=none", "cache.mode=off")
            print(
                f"{copies * len(pdfs)} papers, {calls} calls: parent {parent:.0f} MB, worker {worker:.0f} MB"
            )


if __name__ == "__main__":
    main()
