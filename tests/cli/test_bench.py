import json

import pytest
from helpers import run


@pytest.mark.usefixtures("jack")
def test_the_quick_benchmark_measures_every_part(monkeypatch):
    monkeypatch.setenv("SIDEMAN_RIG", "bench")
    results = json.loads(run("bench", "--quick", "--json").stdout)
    assert "skipped" not in results and results["chord_known_to_note_sent_ms"]["count"]
    assert set(results["speedup"]) >= {"paper_window", "torch_step"}
    for timed in (*results["any_chord"].values(), results["gpt2_chord"]):
        assert timed["lateness_ms"]["count"] == timed["deliberate_wait_ms"]["count"] > 0
    assert results["training"]["share_of_limit"] > 0
    assert set(results["ports"]) == {"bare_echo", "panel_closed", "panel_open", "panel_frozen"}
    assert results["ports"]["panel_frozen"]["off_grid_ms"]["count"]
