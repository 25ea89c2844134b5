"""An ONNX network on the device that was asked for."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from importlib.resources.abc import Traversable
from typing import Any

import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray

from defectbot.core.device import Device
from defectbot.core.errors import UsageError

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def read_model_file(folder: Traversable, name: str) -> bytes:
    if not (folder / name).is_file():
        raise UsageError(f"{folder / name} is missing; `defectbot train export` writes it")
    return (folder / name).read_bytes()


class Session:
    def __init__(self, network: bytes, wanted: Device = Device.CPU) -> None:
        self._wanted = wanted
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Expands the int8 weights once, rather than fusing them into kernels that round activations too.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        providers: list[object] = [_CPU]
        # A provider that fails says so on standard output, and the session goes on without it.
        with redirect_stdout(sys.stderr):
            if wanted is not Device.CPU and _CUDA in onnxruntime.get_available_providers():
                onnxruntime.preload_dlls()
                # TF32 keeps ten bits of each factor, which would move sites across a threshold.
                providers.insert(0, (_CUDA, {"use_tf32": "0"}))
            self._session = onnxruntime.InferenceSession(network, options, providers=providers)
        self._insist()

    @property
    def device(self) -> Device:
        return Device.CUDA if _CUDA in self._session.get_providers() else Device.CPU

    def run(self, inputs: Mapping[str, NDArray[Any]], output_index: int = 0) -> NDArray[Any]:
        feed = {each.name: inputs[each.name] for each in self._session.get_inputs()}
        with redirect_stdout(sys.stderr):
            output: NDArray[Any] = self._session.run(None, feed)[output_index]
        self._insist()
        return output

    def _insist(self) -> None:
        if self._wanted is Device.CUDA and self.device is not Device.CUDA:
            is_installed = _CUDA in onnxruntime.get_available_providers()
            cause = "no GPU could be used" if is_installed else "onnxruntime-gpu is not installed"
            raise UsageError(f"--device cuda: {cause}; `--device auto` falls back to the CPU")
