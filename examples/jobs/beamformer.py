"""Hears one speaker among louder ones, with a row of microphones.

A short-time Fourier transform parts the sound into frequencies. Each gets a beamformer of its own,
which lets least power through while it keeps all that comes from the speaker's side (Capon, 1969).
"""

import corewise.native as np

FRAME = 256
WINDOW = np.sin(np.pi * (np.arange(FRAME) + 0.5) / FRAME)  # Squares half a frame apart sum to 1.


def spectra_of(sound: np.ndarray) -> np.ndarray:
    """From microphones × samples to microphones × frames × frequencies."""
    frames = np.lib.stride_tricks.sliding_window_view(sound, FRAME, axis=-1)[:, :: FRAME // 2]
    return np.fft.rfft(frames * WINDOW)


def sound_of(spectra: np.ndarray) -> np.ndarray:
    """The inverse, for one channel. It lacks half a frame at each end."""
    halves = (np.fft.irfft(spectra) * WINDOW).reshape(-1, 2, FRAME // 2)
    return np.ravel(halves[:-1, 1] + halves[1:, 0])


@np.gufunc("(m,t),(m)->(t)")
def beam(heard: np.ndarray, phases: np.ndarray) -> np.ndarray:
    """For one frequency, whose waves from the speaker reach the microphones with these phases."""
    covariance = heard @ heard.conj().T
    loading = 1e-3 * np.trace(covariance).real / len(phases)
    weights = np.linalg.solve(covariance + loading * np.eye(len(phases)), phases)
    passed: np.ndarray = np.vecmat(weights, heard) / np.vecdot(weights, phases)
    return passed


def phases_for(delay: float, microphones: int, samples: int) -> np.ndarray:
    """Frequencies × microphones, for sound that takes `delay` samples from each to the next."""
    turns = delay * np.outer(np.fft.rfftfreq(samples), np.arange(microphones))
    phases: np.ndarray = np.exp(-2j * np.pi * turns)
    return phases


def listen(sound: np.ndarray, delay: float) -> np.ndarray:
    by_frequency = np.moveaxis(spectra_of(sound), -1, 0)
    return sound_of(beam(by_frequency, phases_for(delay, len(sound), FRAME)).T)


def sample(samples: int, microphones: int = 8) -> tuple[np.ndarray, np.ndarray]:
    """The speaker's voice, and what the microphones get of it and of two others."""
    voices = np.random.default_rng(0).normal(size=(3, samples)) * np.asarray([[1], [3], [3]])
    phases = np.stack([phases_for(delay, microphones, samples) for delay in (0.2, -0.6, 0.9)])
    return voices[0], np.fft.irfft(np.einsum("vf,vfm->mf", np.fft.rfft(voices), phases))


if __name__ == "__main__":
    voice, sound = sample(2**17)
    kept = slice(FRAME // 2, -FRAME // 2)
    for name, got in [("one microphone", sound[0, kept]), ("the beam", listen(sound, 0.2))]:
        ratio = 10 * np.log10(np.var(voice) / np.var(got - voice[kept]))
        print(f"{name}: the speaker is {ratio:+.0f} dB over the rest")
