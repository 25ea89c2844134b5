"""The first stages of a pretrained ResNet, under a head that names the character in each frame."""

from __future__ import annotations

from typing import Any

from torch import Tensor, nn
from transformers import ResNetModel

from defectbot.core.errors import UsageError
from defectbot.identify.reader import ALPHABET
from defectbot.identify.strips import HEIGHT

HEAD_WIDTH = 192


class LineNetwork(nn.Module):
    def __init__(self, pretrained: str) -> None:
        super().__init__()
        try:
            resnet: Any = ResNetModel.from_pretrained(pretrained)
        except (OSError, ValueError) as error:
            raise UsageError(f'the network "{pretrained}" cannot be loaded: {error}') from error
        stem, first, second = resnet.embedder, *(stage.layers[0] for stage in resnet.encoder.stages[:2])
        colours = stem.embedder.convolution
        colours.weight, colours.in_channels = nn.Parameter(colours.weight.sum(1, keepdim=True)), 1
        # A character is only two or three frames wide, so this stage halves the height alone.
        for layer in second.modules():
            if isinstance(layer, nn.Conv2d) and layer.stride == (2, 2):
                layer.stride = (2, 1)
        self.trunk = nn.Sequential(stem.embedder, stem.pooler, first, second)
        self.columns = _block(resnet.config.hidden_sizes[1], (HEIGHT // 8, 3))
        self.context = _block(HEAD_WIDTH, (1, 5))
        self.output = nn.Conv2d(HEAD_WIDTH, len(ALPHABET) + 1, 1)

    def forward(self, strips: Tensor) -> Tensor:
        columns = self.columns(self.trunk(strips))
        outputs: Tensor = self.output(columns + self.context(columns))[:, :, 0]
        return outputs


def _block(channels: int, kernel: tuple[int, int]) -> nn.Module:
    convolution = nn.Conv2d(channels, HEAD_WIDTH, kernel, padding=(0, kernel[1] // 2), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(HEAD_WIDTH), nn.ReLU())
