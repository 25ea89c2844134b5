"""Choosing a device. The CUDA provider is stood in for, except where the machine has one."""

import json

import pytest
from snippets import sound
from training_support import make_site

from defectbot.core.device import Device
from defectbot.scoring import device_in_use, model, score
from defectbot.scoring.session import onnxruntime

DEAD_STORE = "int f(void) {\n    int n = first();\n    n = second();\n    return n;\n}\n"
SITES = [make_site(facts={"direct": n / 5}) for n in range(5)]
has_cuda = device_in_use(Device.AUTO) is Device.CUDA
without_cuda = pytest.mark.skipif(has_cuda, reason="this machine has CUDA")


@pytest.fixture(autouse=True)
def fresh_sessions():
    model.shipped_model.cache_clear()
    yield
    model.shipped_model.cache_clear()


@without_cuda
@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize("is_listed", [False, True], ids=["not-installed", "fails-to-start"])
def test_without_a_gpu_cuda_is_an_error_and_auto_falls_back(repo, defectbot, monkeypatch, is_listed):
    if is_listed:
        providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
        monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("no libraries"))
    repo.stage({"a.c": sound()})
    refused = defectbot("check", "--device", "cuda")
    assert (refused.status, refused.out, "--device cuda: " in refused.err) == (2, "", True)
    repo.stage({"a.c": DEAD_STORE})
    assert (
        json.loads(defectbot("check", "--device", "auto", "--format", "json").out)["summary"]["device"]
        == "cpu"
    )


def test_the_sites_of_all_files_make_one_batch(repo, check, monkeypatch):
    repo.stage({f"{name}.c": DEAD_STORE for name in "abc"})
    alone = json.loads(check().out)["findings"]
    session, sizes = model.shipped_model(Device.CPU).session, []
    run = session.run
    monkeypatch.setitem(model.BATCH_SIZES, Device.CPU, model.BATCH_SIZES[Device.CUDA])
    monkeypatch.setattr(session, "run", lambda inputs: sizes.append(len(inputs["rule"])) or run(inputs))
    together = json.loads(check().out)["findings"]
    assert sizes == [3]
    assert [f["confidence"] for f in together] == pytest.approx([f["confidence"] for f in alone], abs=2e-4)


@pytest.mark.skipif(not has_cuda, reason="this machine has no CUDA")
def test_cuda_agrees_with_the_cpu():
    on_gpu, on_cpu = ([each.confidence for each in score(SITES, d)] for d in (Device.CUDA, Device.CPU))
    assert on_gpu == pytest.approx(on_cpu, abs=1e-4)
