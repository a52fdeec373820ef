"""What a room, a microphone and a tape do to any sound."""

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage, signal

from pianoprint.arrays import Floats, Singles
from pianoprint.audio.piano_cues import RATE
from pianoprint_workers.shipped.listening.stems import at_level
from pianoprint_workers.shipped.listening.synthetic import idling, wander


def in_a_room(chance: Generator, sound: Floats) -> Singles:
    time = np.arange(2 * RATE) / RATE
    echoes = chance.normal(size=len(time)) * 10 ** (-3 * time / np.exp(chance.uniform(-1.8, 1)))
    response = echoes / np.linalg.norm(echoes) * 10 ** (chance.uniform(-25, 6) / 20)
    response[0] += 1
    hertz = np.maximum(fft.rfftfreq(len(time), 1 / RATE), 20)
    octave = np.log2(hertz / 500)
    decibels = np.interp(octave, np.arange(-4, 5), chance.normal(0, 3.5, 9)) + chance.normal(0, 2) * octave
    lowest, highest = chance.choice([25, 50, 100, 100, 250]), chance.choice([2500, 3500, 4000, 9000, 9000])
    gain = 10 ** (decibels / 20) / np.sqrt((1 + (lowest / hertz) ** 4) * (1 + (hertz / highest) ** 12))
    response = fft.irfft(fft.rfft(np.roll(response, 200)) * gain).astype(np.float32)
    return at_level(signal.oaconvolve(sound.astype(np.float32), response)[200 : 200 + len(sound)], 0)


def off_speed(chance: Generator, sound: Floats) -> Singles:
    """Up to a quarter tone off, and half the time with wow and flutter. The length is kept."""
    length, speed = len(sound), 2 ** (chance.uniform(-0.5, 0.5) / 12)
    unsteady = chance.choice([0, 1]) * chance.uniform(0, 0.002)
    places = np.cumsum(speed + unsteady * wander(chance, length, chance.uniform(1, 12)).astype(np.float64))
    fine = signal.resample_poly(sound, 2, 1)
    return np.asarray(np.interp(2 * places % len(fine), np.arange(len(fine)), fine), np.float32)


def on_tape(chance: Generator, sound: Floats) -> Singles:
    """Of a sound at about unit loudness."""
    if chance.random() < 0.3:
        power = ndimage.uniform_filter1d(sound.astype(np.float64) ** 2, int(chance.uniform(0.05, 1) * RATE))
        sound = sound / (power + 0.02) ** chance.uniform(0.1, 0.35)
    if chance.random() < 0.25:
        ceiling = chance.uniform(2, 8)
        sound = ceiling * np.tanh(sound / ceiling)
    if chance.random() < 0.85:
        sound = sound + at_level(idling(chance, len(sound)), chance.choice([-13, -20, -20, -30, -40, -55]))
    return sound.astype(np.float32)
