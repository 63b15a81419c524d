import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from shepherd_ros.benchmarks import results
from shepherd_ros.benchmarks.ablation import gain
from shepherd_ros.benchmarks.rows import Row

PAGE = """Before.
<!-- shepherd bench tactics --tactic fat --model boids --seeds 1 -->
stale
<!-- end -->
Between.
<!-- shepherd bench no-such-suite -->
kept
<!-- end -->
<!-- shepherd bench perception -->
kept too
<!-- end -->
"""


def test_it_rewrites_what_it_can_measure_and_does_not_measure_it_twice(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv("SHEPHERD_DATA", raising=False)
    (page := tmp_path / "results.md").write_text(PAGE)
    first = CliRunner().invoke(results.main, [str(page)])
    assert first.exit_code == 1 and "as they were: no-such-suite, perception" in first.output
    text = page.read_text()
    assert re.search(r"\| `boids` \| \d+% of 1, \d+ s \|", text) and "stale" not in text
    assert " cores of " in text and text.endswith(PAGE[PAGE.index("Between.") :])
    again = CliRunner().invoke(results.main, [str(page), "tactics"])
    assert (again.exit_code, again.output, page.read_text()) == (0, "", text)
    assert "no table for typo" in CliRunner().invoke(results.main, [str(page), "typo"]).output


def test_a_table_is_kept_when_only_some_of_its_data_is_here(tmp_path, monkeypatch):
    for folder in ("aerial-sheep", "thermal-sheep", "empty-ground/tuniu"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("SHEPHERD_DATA", str(tmp_path))
    (page := tmp_path / "results.md").write_text(PAGE)
    ran = CliRunner().invoke(results.main, [str(page), "perception"])
    assert ran.exit_code == 1 and page.read_text() == PAGE
    assert "SHEPHERD_DATA: cattle-count, empty-ground/garfield." in ran.output


def test_a_missed_target_stands_out():
    table = results.tables({"rows": [Row("a|b", 3.0, "at most", 2, "why").as_json()]})
    assert table.splitlines()[-1] == r"| a\|b | **3, missed** | at most 2 | why |"


def test_every_suite_and_study_has_its_table():
    from shepherd_ros.cli.bench import SUITES
    from shepherd_ros.cli.study import STUDIES

    page = (Path(__file__).parents[2] / "docs" / "results.md").read_text()
    named = set(re.findall(r"<!-- shepherd \w+ (\S+)", page))
    assert named == {*SUITES, *STUDIES} - {"standoffs"}


@pytest.mark.parametrize(("saved", "met"), [((32, -30) * 10, False), ((60, 20) * 10, True)])
def test_a_skill_must_save_more_than_the_noise(saved, met):
    run = {"success": True, "time_s": 300, "path_m": 1, "running_fraction": 0, "min_distance_m": 3}
    whole = [run | {"too_close": 0}] * len(saved)
    ablated = [each | {"time_s": 300 + more} for each, more in zip(whole, saved, strict=True)]
    assert gain("skill", whole, ablated).met == met
