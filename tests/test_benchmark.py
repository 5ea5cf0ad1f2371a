import json
import subprocess
import sys
from pathlib import Path


def test_the_benchmark_writes_its_table_json_and_plot(tmp_path):
    tool = Path(__file__).parents[1] / "tools" / "benchmark_latency.py"
    words = ["--sizes", "480p", "--seconds", "0.1", "--extremes", "--out", tmp_path]
    done = subprocess.run([sys.executable, tool, *words], capture_output=True, text=True)
    assert "glass to glass" in done.stdout, done.stderr
    rows = {r["cleaner"]: r for r in json.loads((tmp_path / "latency.json").read_text())["rows"]}
    assert {"threshold+inpaint", "openvino f32", "torch f32"} <= rows.keys()
    for name in ("openvino f32", "torch f32"):
        assert " ".join(rows[name]["stages"]) == "reduce detect smooth remove recall composite"
        assert list(rows[name]["paced"]) == ["mean", "p50", "p99", "max", "dropped_%"]
    assert (tmp_path / "latency.png").read_bytes().startswith(b"\x89PNG")
