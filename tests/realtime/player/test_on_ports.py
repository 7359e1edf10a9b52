"""`sideman play` with no flags, in another process, following a player over a private JACK server."""

import numpy as np
from players import beats_at, comping, taps
from scripted import note_ons

from sideman.evaluate.bench.rig import exchange, peer, playing


def test_four_taps_at_80_and_a_player_who_creeps_up_to_104(jack):
    """It is slow, so that a tap which a busy machine holds up is still on its beat."""
    beats = beats_at([80] * 4 + list(np.linspace(80, 104, 16)), start=0.1)
    with playing("--no-panel", "--seed", "1") as player, peer() as ports:
        answer = exchange(ports, sorted(taps(beats[:4]) + comping(beats[4:])))
    played = [time for time, _ in note_ons(answer) if time < beats[-1]]
    tempos = [float(line.split()[0]) for line in player.lines if "BPM (player)" in line]
    assert beats[4] - 0.15 < played[0] and len(played) >= 10
    assert abs(tempos[0] - 80) < 8 and 88 < tempos[-1] < 108
