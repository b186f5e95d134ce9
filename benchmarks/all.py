"""Runs every benchmark, or those named: python benchmarks/all.py [NAME...]"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    scripts = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.py"))}
    runnable = [name for name in scripts if "__main__" in scripts[name].read_text(encoding="utf-8")]
    failed = []
    for name in sys.argv[1:] or [name for name in runnable if name != "all"]:
        print(f"\n== {name}", flush=True)
        failed += [name] * bool(subprocess.call([sys.executable, scripts[name]]))
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
