"""`synth` says when a clip is no isolated event."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import sedtool


@pytest.mark.parametrize(("noise", "warned"), [(0.05, True), (0.0001, False)])
def test_a_short_call_in_a_noisy_clip_points_to_tags(caplog, noise, warned):
    samples = np.random.default_rng(0).normal(0, noise, 5 * 8000)
    samples[16000:16240] += 0.5 * np.sin(np.arange(240))
    Path("clips/bat").mkdir(parents=True)
    soundfile.write("clips/bat/a.wav", samples, 8000)
    sedtool.synth("clips", output="scenes", scenes=1, folds=1, duration=20, density=30, rate=8000)
    assert ("--tags-from-folders" in caplog.text) == warned
