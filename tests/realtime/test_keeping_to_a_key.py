import random

import pytest
from scripted import BAR, BEAT, between, cc, engine_for, keys, perform, running, trading

import sideman
from sideman.api.loading import controls_for
from sideman.errors import SidemanError
from sideman.formats.chart import read_chart
from sideman.music.chord import mask_of
from sideman.music.scale import MODES, Scale, parse_scale
from sideman.realtime.engine.commands import ReplaceChart, SetControl
from sideman.realtime.settings import load_settings, save_settings

CHART = read_chart("C | A7 | Dm | G7")


def test_two_knobs_name_a_key_within_a_beat_and_one_frees_it_again():
    engine = engine_for("jazz", {}, clock="internal", chart=CHART)
    script = [cc(4.1, "mode", 110), cc(4.1, "key", 100), cc(20, "key", 0)]
    answer, scale = perform(engine, script, until=40), parse_scale("A minor pentatonic").tones
    assert mask_of(between(answer, 4.1 + BEAT, 20)) == scale
    assert mask_of(between(answer, 20, 40)) & ~scale


def test_a_kept_phrase_is_bent_into_a_new_key():
    engine = engine_for("jazz", {}, clock="internal", chart=CHART)
    script = [cc(8 * BAR - 0.05, "keep"), (9 * BAR, SetControl("key", "F# major"))]
    later = between(perform(engine, script, until=16 * BAR), 10 * BAR, 16 * BAR)
    assert later and not mask_of(later) & ~parse_scale("F#").tones


def test_each_tune_brings_its_own_scale_or_none():
    engine = engine_for(chart=read_chart("Key: D dorian\nDm7"))
    assert engine.view.values.scale == parse_scale("D dorian").tones
    perform(engine, [(0, ReplaceChart(CHART))])
    assert not engine.view.values.scale


@pytest.mark.parametrize(("key", "heard"), [("auto", "E5"), ("C", "Em"), ("A major", "E")])
def test_the_key_gives_a_power_chord_its_third_even_after_a_panic(key, heard):
    engine = engine_for(values={"key": key})
    perform(engine, [*running(2), cc(0.5, "panic"), *keys(BAR, [40, 47, 52], 1.5)], until=BAR + 1)
    assert engine.view.heard_chord.symbol == heard


def test_a_saved_key_comes_back_and_a_flag_replaces_all_of_it(tmp_path):
    path = tmp_path / "settings.toml"
    save_settings(path, {}, {"key": "F#", "mode": "dorian", "intensity": 0.8})
    saved = load_settings(path).controls
    assert controls_for({}, saved).values.scale == parse_scale("F# dorian").tones
    values = controls_for({"key": "G", "intensity": "auto"}, saved).values
    assert (values.scale, values.intensity) == (parse_scale("G major").tones, None)
    path.write_text('[controls]\nkey = "F# dorain"')
    with pytest.raises(SidemanError, match="unknown key"):
        load_settings(path)


@pytest.mark.parametrize("seed", range(12))
def test_no_answer_hook_kept_phrase_or_last_note_leaves_the_key(seed):
    draw = random.Random(seed)
    scale = Scale(draw.randrange(12), draw.choice(list(MODES)))
    values = {"key": str(scale), "tension": draw.choice((0, 0.2, 0.5, 1))}
    style, turns = draw.choice(("jazz", "folk", "pop")), trading(2, channel=2) if seed % 2 else {}
    engine = engine_for(style, values, clock="internal", chart=CHART, seed=seed, **turns)
    script = [cc(7 * BAR, "store-hook"), cc(9 * BAR, "play-hook"), cc(14 * BAR, "vary-hook")]
    script += [cc(18 * BAR, "keep"), cc(22 * BAR, "keep", 0), cc(23.2 * BAR, "end")]
    for bar in range(0, 24, 4) if turns else ():
        for eighth, pitch in enumerate((72, 73, 75, 78, 77, 74)):
            script += keys(bar * BAR + eighth * BEAT / 2, [pitch], 0.2, channel=1)
    played = between(perform(engine, script, until=28 * BAR), 0, 28 * BAR)
    assert len(played) > 20 and not mask_of(played) & ~scale.tones


@pytest.mark.parametrize("loop", [False, True])
def test_an_ending_and_a_loops_join_keep_to_the_key(loop):
    solos = sideman.takes("C | A7 | Dm | F#", 8, key="C major pentatonic", seed=0, loop=loop)
    played = mask_of(note.pitch for solo in solos for note in solo.sheet.notes)
    assert played == parse_scale("C major pentatonic").tones


def test_a_key_with_no_note_in_the_range_is_refused():
    with pytest.raises(SidemanError, match="no note of C major"):
        sideman.solo("C", key="C", range="C#4-C#4")
