"""The blocks of YOLOv5 from release 6.0 to 7.0: SiLU units, C3 and SPPF."""

from torch import Tensor, nn

from yolocore.model.blocks import BlockFactories, ConvNormActivation, concat_channels


def make_unit(
    channels_in: int, channels_out: int, kernel: int = 1, stride: int = 1
) -> ConvNormActivation:
    norm = nn.BatchNorm2d(channels_out, eps=1e-3, momentum=0.03)
    return ConvNormActivation(channels_in, kernel, stride, norm, nn.SiLU())


class Bottleneck(nn.Module):
    def __init__(self, channels: int, skip: bool) -> None:
        super().__init__()
        self.enter = make_unit(channels, channels)
        self.leave = make_unit(channels, channels, 3)
        self.skip = skip

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.leave(self.enter(features))
        return features + result if self.skip else result


class C3(nn.Module):
    """A stage in which half of the channels pass through the bottlenecks, and half bypass them."""

    def __init__(self, channels_in: int, channels_out: int, depth: int, skip: bool) -> None:
        super().__init__()
        half = channels_out // 2
        self.enter = make_unit(channels_in, half)
        self.pairs = nn.Sequential(*(Bottleneck(half, skip) for _ in range(depth)))
        self.side = make_unit(channels_in, half)
        self.leave = make_unit(channels_out, channels_out)

    def forward(self, features: Tensor) -> Tensor:
        main = self.pairs(self.enter(features))
        result: Tensor = self.leave(concat_channels(main, self.side(features)))
        return result


class SPPF(nn.Module):
    """Max pooling with kernels 5, 9 and 13, computed faster as three successive poolings with 5."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.enter = make_unit(channels, channels // 2)
        self.pool = nn.MaxPool2d(5, stride=1, padding=2)
        self.leave = make_unit(channels * 2, channels)

    def forward(self, features: Tensor) -> Tensor:
        pyramid = [self.enter(features)]
        for _ in range(3):
            pyramid.append(self.pool(pyramid[-1]))
        result: Tensor = self.leave(concat_channels(*pyramid))
        return result


BLOCKS = BlockFactories(
    unit=make_unit,
    stem=lambda channels: make_unit(3, channels, kernel=6, stride=2),
    stage=C3,
    top=lambda channels, depth: (C3(channels, channels, depth, skip=True), SPPF(channels)),
    backbone_depths=(3, 6, 9),
)
