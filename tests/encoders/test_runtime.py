"""The choice between the GPU and the processor, with a stand-in for onnxruntime-gpu."""

from types import SimpleNamespace

import onnxruntime as ort
import pytest

from sedtool.encoders import runtime
from sedtool.encoders.runtime import CPU, CUDA
from sedtool.execution import processes


@pytest.fixture(params=[True, False], ids=["a GPU", "no GPU"])
def has_gpu(request, monkeypatch):
    class Session:
        """Like the real one, it falls back on the processor, and says so on stdout."""

        def __init__(self, graph, options, providers, **_):
            self.asked = providers
            if providers != [CPU] and not request.param:
                print("EP Error")

        def get_providers(self):
            return [CUDA, CPU] if request.param else [CPU]

    monkeypatch.setattr(ort, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(ort, "preload_dlls", lambda: print("Failed to load"))
    monkeypatch.setattr(ort, "InferenceSession", Session)
    runtime._providers.cache_clear()
    yield request.param
    runtime._providers.cache_clear()


def test_a_gpu_is_used_if_it_works_and_stdout_stays_clean(has_gpu, capsys, caplog):
    sessions = [runtime.start_session(b"", runtime.session_options()) for _ in range(2)]
    if has_gpu:
        (name, options), fallback = sessions[1].asked
        assert (name, options["use_tf32"], fallback) == (CUDA, 0, CPU)
    else:
        assert sessions[1].asked == [CPU]
        assert caplog.text.count("run on the processor") == 1
    assert not capsys.readouterr().out


@pytest.mark.parametrize("device", ["CPU", "GPU"])
def test_the_gpu_build_is_never_forked(monkeypatch, device):
    monkeypatch.setattr(ort, "get_device", lambda: device)
    monkeypatch.setattr(processes.threading, "active_count", lambda: 1)
    monkeypatch.setattr(
        processes, "sys", SimpleNamespace(platform="linux", modules={"onnxruntime": ort})
    )
    assert processes.can_fork() == (device == "CPU")
