"""The manual's new rule, added to a copy of the package as the manual says."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
USE = """
import json, sys
sys.meta_path[:] = [finder for finder in sys.meta_path if finder.__module__.startswith("_frozen")]
import graphsim as gs

model = gs.load(sys.argv[1])
keys = {"steps": 12, "behaviour": {"spoilage": 0.5}}
cut = keys | {"disruptions": [{"type": "edges", "where": {"id": "roads:1"}, "duration": 3}]}
result = model.run(cut | {"checkpoint_every": 2}, out="out")
ranked = model.criticality(keys, of="edges", where={"id": "roads:1"}, duration=3, jobs=1)
resumed = model.run(cut | {"checkpoint_every": 2}, out="out", resume=True)
print(json.dumps([result.summary, resumed.summary, ranked["total_loss"].item(), list(result.timeseries)]))
"""


def insert(file, before, text):
    source = file.read_text()
    assert source.count(before) == 1
    file.write_text(source.replace(before, text + before))


def test_a_module_a_setting_and_a_line_are_enough(tmp_path):
    package = shutil.copytree(ROOT / "graphsim", tmp_path / "graphsim")
    for name in "loaders", "data":
        shutil.copytree(ROOT / name, package / name)
    manual = (ROOT / "docs" / "architecture.md").read_text()
    module, setting = re.findall(r"^```python title=.*?\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    (package / "rules" / "spoilage.py").write_text(module)
    insert(package / "settings" / "scenario.py", "    utilization: float", setting)
    insert(package / "engine" / "step.py", "    spot,\n", "    spoilage,\n")
    insert(package / "engine" / "step.py", "    supplier_choice.judge_suppliers,\n", "    spoilage.spoil,\n")

    command = [sys.executable, "-c", USE, ROOT / "tests" / "fixtures" / "economy" / "model"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    summary, resumed, ranked, columns = json.loads(done.stdout)
    others = ("household_shortfall", "export_shortfall", "household_extra_spending", "export_extra_spending")
    assert summary["spoilage_loss"] > 1
    assert summary["total_loss"] == pytest.approx(sum(summary[key] for key in (*others, "delay_loss", "spoilage_loss")))
    assert resumed["spoilage_loss"] == summary["spoilage_loss"]
    assert ranked == pytest.approx(summary["total_loss"])
    assert "spoilage_loss" in columns
