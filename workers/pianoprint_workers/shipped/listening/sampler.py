"""Plays notes on a soundfont. FluidSynth's command would load the font anew for each of a thousand clips."""

import ctypes
import ctypes.util
from ctypes import c_double, c_void_p
from pathlib import Path

import numpy as np
from scipy import signal

from pianoprint.arrays import Singles
from pianoprint.audio.piano_cues import RATE
from pianoprint.performance.notes import Performance

DRUMS = 128  # the bank
_BEND_RANGE = 4  # semitones


class Sampler:
    def __init__(self, soundfont: Path) -> None:
        if not (library := ctypes.util.find_library("fluidsynth")):
            raise SystemExit("FluidSynth is not installed. On Debian: apt-get install fluidsynth")
        self._fluid = fluid = ctypes.CDLL(library)
        fluid.new_fluid_settings.restype = fluid.new_fluid_synth.restype = c_void_p
        settings = c_void_p(fluid.new_fluid_settings())
        fluid.fluid_settings_setnum(settings, b"synth.sample-rate", c_double(2 * RATE))
        for name, value in (
            ("reverb.active", 0),
            ("chorus.active", 0),
            ("polyphony", 64),
            ("lock-memory", 0),
        ):
            fluid.fluid_settings_setint(settings, f"synth.{name}".encode(), value)
        self._synth = c_void_p(fluid.new_fluid_synth(settings))
        self._font = fluid.fluid_synth_sfload(self._synth, bytes(soundfont), 1)
        if self._font < 0:
            raise SystemExit(f"{soundfont} cannot be read as a soundfont.")

    def play(
        self,
        notes: Performance,
        program: int,
        seconds: float,
        *,
        bank: int = 0,
        shift: int = 0,
        vibrato: int = 0,
    ) -> Singles:
        """`shift` plays the samples of keys that many semitones away, retuned: a new instrument."""
        fluid, synth = self._fluid, self._synth
        fluid.fluid_synth_all_sounds_off(synth, 0)
        if fluid.fluid_synth_program_select(synth, 0, self._font, bank, program):
            fluid.fluid_synth_program_select(synth, 0, self._font, bank, 0)
        fluid.fluid_synth_pitch_wheel_sens(synth, 0, _BEND_RANGE)
        fluid.fluid_synth_pitch_bend(synth, 0, 8192 - 8192 * shift // _BEND_RANGE)
        fluid.fluid_synth_cc(synth, 0, 1, vibrato)
        sides = np.zeros((2, round(seconds * 2 * RATE)), np.float32)
        events = [
            (min(round(time * 2 * RATE), sides.shape[1]), int(force), int(pitch) + shift)
            for onset, offset, pitch, velocity in notes.rows()
            for time, force in ((onset, velocity), (offset, 0))
        ]
        done = 0
        for sample, velocity, key in [*sorted(events), (sides.shape[1], 0, 0)]:
            if sample > done:
                left, right = (c_void_p(side.ctypes.data) for side in sides)
                fluid.fluid_synth_write_float(synth, sample - done, left, done, 1, right, done, 1)
                done = sample
            fluid.fluid_synth_noteon(synth, 0, key, velocity)
        return np.asarray(signal.resample_poly(sides.sum(axis=0), 1, 2), dtype=np.float32)
