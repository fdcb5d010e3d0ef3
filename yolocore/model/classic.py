"""The blocks of the classic YOLOv5: Focus, CBL, the residual unit, CSP and SPP."""

from torch import Tensor, nn

from yolocore.model.blocks import BlockFactories, ConvNormActivation, concat_channels


def make_cbl(
    channels_in: int, channels_out: int, kernel: int = 1, stride: int = 1
) -> ConvNormActivation:
    """Return a CBL block: convolution, batch norm, LeakyReLU."""
    return ConvNormActivation(
        channels_in, kernel, stride, nn.BatchNorm2d(channels_out), nn.LeakyReLU(0.01)
    )


class Focus(nn.Module):
    """Space-to-depth: halves the height and width losslessly, by moving pixels into channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.unit = make_cbl(12, channels, 3)

    def forward(self, images: Tensor) -> Tensor:
        offsets = ((0, 0), (1, 0), (0, 1), (1, 1))
        slices = [images[:, :, row::2, column::2] for row, column in offsets]
        result: Tensor = self.unit(concat_channels(*slices))
        return result


class ResidualUnit(nn.Module):
    """`depth` pairs of a 1×1 and a 3×3 unit, with at most one skip, around them all."""

    def __init__(self, channels: int, depth: int, skip: bool) -> None:
        super().__init__()
        kernels = (1, 3) * depth
        self.units = nn.Sequential(*(make_cbl(channels, channels, kernel) for kernel in kernels))
        self.skip = skip

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.units(features)
        return features + result if self.skip else result


class CSP(nn.Module):
    """A cross-stage partial stage: CSP1 with the skip, CSP2 without."""

    def __init__(self, channels_in: int, channels_out: int, depth: int, skip: bool) -> None:
        super().__init__()
        half = channels_out // 2
        self.main = nn.Sequential(make_cbl(channels_in, half), ResidualUnit(half, depth, skip))
        self.side = nn.Conv2d(channels_in, half, 1)
        self.leave = nn.Sequential(
            nn.BatchNorm2d(channels_out),
            nn.LeakyReLU(0.01),
            nn.Conv2d(channels_out, channels_out, 1, bias=False),
        )

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.leave(concat_channels(self.main(features), self.side(features)))
        return result


class SPP(nn.Module):
    """Spatial pyramid pooling (He et al., 2014) that keeps the grid's size."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.enter = make_cbl(channels, channels // 2)
        self.pools = nn.ModuleList(nn.MaxPool2d(size, 1, size // 2) for size in (5, 9, 13))
        self.leave = make_cbl(channels * 2, channels)

    def forward(self, features: Tensor) -> Tensor:
        reduced = self.enter(features)
        pyramid = [reduced, *(pool(reduced) for pool in self.pools)]
        result: Tensor = self.leave(concat_channels(*pyramid))
        return result


BLOCKS = BlockFactories(
    unit=make_cbl,
    stem=Focus,
    stage=CSP,
    top=lambda channels, depth: (SPP(channels), CSP(channels, channels, depth, skip=False)),
    backbone_depths=(3, 9, 9),
)
