"""Options that several commands take."""

import argparse

from defectbot.core.device import Device


def add_device_option(parser: argparse.ArgumentParser, default: Device) -> None:
    parser.add_argument(
        "--device",
        type=Device,
        choices=list(Device),
        default=default,
        help="where the model runs; auto takes CUDA if it works (default: %(default)s)",
    )


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number")
    return int(text)


def positive(text: str) -> int:
    if not count(text):
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)
