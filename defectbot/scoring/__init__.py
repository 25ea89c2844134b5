"""Decides the sites that the flow does not prove. numpy and onnxruntime load only when there is one."""

from __future__ import annotations

import os
from collections.abc import Sequence

from defectbot.core.device import Device
from defectbot.core.findings import Site
from defectbot.core.verdict import Verdict

# Both libraries read these once, on import. onnxruntime uploads events unless it is told not to.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"

PROVED = Verdict(confidence=1.0, reportable=True, confident=True)


def score(sites: Sequence[Site], device: Device = Device.CPU) -> list[Verdict]:
    """The shipped model's verdict on each site, in order."""
    if all(site.proved for site in sites):
        return [PROVED] * len(sites)
    from defectbot.scoring.model import shipped_model

    return shipped_model(device).verdicts(sites)


def device_in_use(wanted: Device) -> Device:
    """Loads the model unless the CPU is wanted. Raises `UsageError` if CUDA is, and cannot be had."""
    if wanted is Device.CPU:
        return wanted
    from defectbot.scoring.model import shipped_model

    return shipped_model(wanted).session.device
