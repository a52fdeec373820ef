"""Sounds built from their physics, drawn anew each time, so that no one sampled instrument can be learned."""

import subprocess

import numpy as np
from numpy.random import Generator
from scipy import signal

from pianoprint.arrays import Floats
from pianoprint.audio.piano_cues import RATE, partial_hertz
from pianoprint.performance.notes import Performance

_LANGUAGES = ("en-us", "en-gb", "de", "fr", "it", "es", "nl", "sv", "pl", "pt")
_VOICES = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "klatt2", "croak", "Annie")


def wander(chance: Generator, length: int, hertz: float) -> Floats:
    """A random curve of about unit size that turns `hertz` times a second."""
    knots = chance.normal(size=int(length / RATE * hertz) + 3)
    return np.asarray(np.interp(np.arange(length) * (hertz / RATE), np.arange(len(knots)), knots), np.float32)


def coloured(chance: Generator, length: int) -> Floats:
    noise = signal.lfilter([1], [1, -chance.choice([0, 0.5, 0.9, 0.99])], chance.normal(size=length))
    return np.asarray(noise / noise.std(), dtype=np.float32)


def struck(chance: Generator, notes: Performance, length: int, kind: str) -> Floats:
    """A `piano`, a `guitar` or `bars`, which differ in where their partials lie and how they fade."""
    stiffness = chance.uniform(0.6, 2) if kind == "piano" else chance.uniform(0, 0.2)
    place, dull = (
        chance.uniform(7, 9.5) if kind == "piano" else chance.uniform(3, 9),
        chance.uniform(700, 4000),
    )
    fading, thump, damping = chance.uniform(0.5, 1.6), chance.uniform(0, 0.25), chance.uniform(15, 50)
    time = np.arange(3 * RATE, dtype=np.float32) / RATE
    tremolo = 1 + chance.choice([0, 0.4]) * np.sin(chance.uniform(20, 40) * time) if kind == "bars" else 1
    sound, keys = np.zeros(length), {}
    for pitch in np.unique(notes.pitch):
        number = np.array([1, 4, 10] if kind == "bars" else range(1, 17))
        hertz = partial_hertz(np.array(pitch + chance.normal(0, 0.04)), number, stiffness)
        number, hertz = number[hertz < 4500], hertz[hertz < 4500, None]
        level = np.abs(np.sin(np.pi * number / place)) / number * chance.lognormal(0, 0.4, len(number))
        first, second = (np.exp(-fading * time * rate) for rate in (2.5 + hertz / 350, 0.5 + hertz / 1500))
        waves = 0.8 * first * np.sin(2 * np.pi * hertz * time)
        waves += 0.25 * second * np.sin(2 * np.pi * hertz * (1 + chance.normal(0, 0.0005)) * time)
        knock = signal.lfilter([0.05], [1, -0.9], chance.normal(size=len(time))) * np.exp(-50 * time)
        keys[pitch] = ((level * np.exp(-hertz[:, 0] / dull)) @ waves + thump * knock) * tremolo
    for onset, offset, pitch, velocity in notes.rows():
        into = sound[round(onset * RATE) :][: min(round((offset - onset + 0.2) * RATE), len(time))]
        damper = np.exp(-damping * np.maximum(time[: len(into)] - float(offset - onset), 0))
        into += (velocity / 127) ** 2 * damper * keys[int(pitch)][: len(into)]
    return sound


def sung(chance: Generator, melody: Performance, length: int) -> Floats:
    """A voice or a horn: it glides between notes, wavers, and changes its vowel."""
    time = np.arange(length) / RATE
    note = np.maximum(np.searchsorted(melody.onset, time) - 1, 0)

    def eased(values: Floats, seconds: float) -> Floats:
        keep = np.exp(-1 / (seconds * RATE))
        return np.asarray(signal.lfilter([1 - keep], [1, -keep], values - values[0]) + values[0])

    pitch = eased(melody.pitch[note] + chance.normal(0, 0.15, len(melody))[note], chance.uniform(0.005, 0.06))
    pitch += chance.uniform(0, 0.5) * np.sin(2 * np.pi * chance.uniform(4.5, 7) * time)
    hertz = 440 * 2 ** ((pitch + chance.uniform(0.03, 0.25) * wander(chance, length, 8) - 69) / 12)
    phase = (2 * np.pi * np.cumsum(hertz) / RATE % (2 * np.pi)).astype(np.float32)
    vowels = chance.uniform((300, 900, 2300), (850, 2200, 3200), (len(melody), 3))[note[::64]]
    sound, tilt = 0.01 * chance.normal(size=length), chance.uniform(0.3, 1.3)
    for number in range(1, 17):
        partial = number * hertz[::64, None]
        gain = (0.1 + (1 / (1 + ((partial - vowels) / 150) ** 2)).sum(axis=1)) * (partial[:, 0] < 5000)
        sound += np.interp(time, time[::64], gain) * np.sin(number * phase) / number**tilt
    loudness = eased((time < melody.offset[note]) * 1.0, 0.03) * np.exp(0.3 * wander(chance, length, 5))
    return np.asarray(sound * loudness)


def spoken(chance: Generator, words: list[str], length: int) -> Floats:
    text = " ".join(f"{word}{chance.choice(['', ',', '.', '?'], p=[0.8, 0.1, 0.07, 0.03])}" for word in words)
    voice = f"{chance.choice(_LANGUAGES)}+{chance.choice(_VOICES)}"
    pace, pitch = str(chance.integers(110, 210)), str(chance.integers(20, 90))
    command = ["espeak-ng", "--stdout", "--stdin", "-v", voice, "-s", pace, "-p", pitch]
    wave = subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout
    sound = signal.resample_poly(np.frombuffer(wave[44:], "<i2").astype(np.float32), 1, 2)
    # The program's pitch and loudness are steadier than a person's.
    places = np.cumsum(np.exp(chance.uniform(0, 0.12) * wander(chance, length, 5))) % len(sound)
    return np.asarray(
        np.interp(places, np.arange(len(sound)), sound) * np.exp(0.4 * wander(chance, length, 4))
    )


def clapped(chance: Generator, length: int) -> Floats:
    """From a few pairs of hands to a hall."""
    sound, people = np.zeros(length), np.exp(chance.uniform(1, 5.5))
    for _ in range(8):
        claps = (chance.random(length) < people * 0.5 / RATE) * chance.lognormal(0, 0.7, length)
        burst = chance.normal(size=300) * np.exp(-np.arange(300) / chance.uniform(15, 70))
        hands = signal.iirpeak(chance.uniform(600, 2600), chance.uniform(1, 4), fs=RATE)
        sound += signal.oaconvolve(claps, signal.lfilter(*hands, burst))[:length]
    return np.asarray(sound * np.exp(0.4 * wander(chance, length, 0.4)))


def idling(chance: Generator, length: int) -> Floats:
    """What a machine gives when nothing is played: hiss, and perhaps hum or crackle."""
    sound = coloured(chance, length)
    if chance.random() < 0.3:
        cycle = np.arange(round(RATE / chance.choice([50, 60])))
        buzz = sum(
            chance.lognormal(0, 1) / number * np.sin(2 * np.pi * number * cycle / len(cycle))
            for number in range(1, chance.integers(2, 14))
        )
        sound = sound + chance.lognormal(0, 1) * np.resize(buzz, length)
    if chance.random() < 0.25:
        sound = sound + (chance.random(length) < chance.uniform(1, 40) / RATE) * chance.laplace(0, 8, length)
    return np.asarray(sound / sound.std())
