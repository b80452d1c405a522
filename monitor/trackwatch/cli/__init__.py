"""The command line. Each command lives in the module of its name."""

import os


def main() -> None:
    # Our matrices are small. A pool of BLAS threads only slows NumPy's import and our own workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imported here because every process that `serve` spawns imports this module again.
    from trackwatch.cli.app import run

    run()
