"""Times the command line as a user meets it."""

import subprocess
import sys
import time


def process_seconds(*arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "orexis", *arguments], check=True, capture_output=True)
    return time.perf_counter() - started
