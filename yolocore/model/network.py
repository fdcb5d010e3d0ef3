"""The structure that both networks use: backbone, PAN neck and head."""

import torch
from torch import Tensor, nn

from yolocore.model import classic, v7
from yolocore.model.blocks import BlockFactories, concat_channels
from yolocore.model.head import Head
from yolocore.model.spec import SCALES, ModelScale, NetworkName, SizeName

_BLOCKS: dict[NetworkName, BlockFactories] = {"v7": v7.BLOCKS, "classic": classic.BLOCKS}


class Backbone(nn.Module):
    """Ten layers that reduce an image to features at strides 8, 16 and 32."""

    def __init__(self, blocks: BlockFactories, scale: ModelScale) -> None:
        super().__init__()
        channels = scale.scale_width(64)
        layers = [blocks.stem(channels)]
        for depth in blocks.backbone_depths:
            layers.append(blocks.unit(channels, channels * 2, 3, 2))
            channels *= 2
            layers.append(blocks.stage(channels, channels, scale.scale_depth(depth), True))
        layers.append(blocks.unit(channels, channels * 2, 3, 2))
        layers.extend(blocks.top(channels * 2, scale.scale_depth(3)))
        self.layers = nn.ModuleList(layers)

    def forward(self, features: Tensor) -> list[Tensor]:
        outputs = []
        for index, layer in enumerate(self.layers):
            features = layer(features)
            if index in (4, 6, 9):
                outputs.append(features)
        return outputs


class Neck(nn.Module):
    """Path aggregation (Liu et al., 2018): a top-down pass, then a bottom-up pass."""

    def __init__(self, blocks: BlockFactories, scale: ModelScale) -> None:
        super().__init__()
        fine, middle, coarse = (scale.scale_width(base) for base in (256, 512, 1024))
        depth = scale.scale_depth(3)
        self.channels = (fine, middle, coarse)
        self.upsample = nn.Upsample(scale_factor=2, mode="nearest")
        self.narrow32 = blocks.unit(coarse, middle, 1, 1)
        self.merge16 = blocks.stage(2 * middle, middle, depth, False)
        self.narrow16 = blocks.unit(middle, fine, 1, 1)
        self.out8 = blocks.stage(2 * fine, fine, depth, False)
        self.down8 = blocks.unit(fine, fine, 3, 2)
        self.out16 = blocks.stage(2 * fine, middle, depth, False)
        self.down16 = blocks.unit(middle, middle, 3, 2)
        self.out32 = blocks.stage(2 * middle, coarse, depth, False)

    def forward(self, b8: Tensor, b16: Tensor, b32: Tensor) -> list[Tensor]:
        t32 = self.narrow32(b32)
        t16 = self.narrow16(self.merge16(concat_channels(self.upsample(t32), b16)))
        p3 = self.out8(concat_channels(self.upsample(t16), b8))
        p4 = self.out16(concat_channels(self.down8(p3), t16))
        p5 = self.out32(concat_channels(self.down16(p4), t32))
        return [p3, p4, p5]


class YOLOv5(nn.Module):
    def __init__(self, network: NetworkName, size: SizeName, class_count: int) -> None:
        super().__init__()
        self.backbone = Backbone(_BLOCKS[network], SCALES[size])
        self.neck = Neck(_BLOCKS[network], SCALES[size])
        self.head = Head(self.neck.channels, class_count)

    def forward(self, images: Tensor) -> list[Tensor]:
        """Map `images`, RGB in 0..1 [batch, 3, height, width], to the logits of `Head.forward`."""
        levels: list[Tensor] = self.head(self.neck(*self.backbone(images)))
        return levels


def to_network_input(images: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Convert uint8 `images` [batch, height, width, 3] to NCHW in 0..1, channels-last in memory."""
    return images.permute(0, 3, 1, 2).to(dtype) / 255
