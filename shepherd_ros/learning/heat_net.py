"""The aerial detector's network, and its ONNX file."""

from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import nn

from shepherd_ros.learning.graph import IMAGE, Graph
from shepherd_ros.perception.networks.aerial import CHANNELS
from shepherd_ros.perception.networks.catalogue import LAYOUT, LAYOUT_KEY

# Name, source, channels in and out, kernel, stride, and the layer that it is enlarged to and added
# to. Plain convolutions, since OpenCV runs those several times faster than separable ones.
_LAYERS = (
    ("half", "image", 3, 16, 3, 2, None),
    ("quarter0", "half", 16, 24, 3, 2, None),
    ("quarter1", "quarter0", 24, 24, 3, 1, None),
    ("eighth0", "quarter1", 24, 48, 3, 2, None),
    ("eighth1", "eighth0", 48, 48, 3, 1, None),
    ("coarse0", "eighth1", 48, 64, 3, 2, None),
    ("coarse1", "coarse0", 64, 64, 3, 1, None),
    ("up0", "coarse1", 64, 48, 1, 1, "eighth1"),
    ("eighth2", "up0", 48, 32, 3, 1, None),
    ("up1", "eighth2", 32, 24, 1, 1, "quarter1"),
    ("quarter2", "up1", 24, 24, 3, 1, None),
    ("maps", "quarter2", 24, CHANNELS, 1, 1, None),
)


class HeatNet(nn.Module):
    def __init__(self, start: Path | None) -> None:
        """A saved network has had its batch norms folded in, and is trained on without them."""
        super().__init__()
        self.convs = nn.ModuleList(
            nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2)
            for _, _, inputs, outputs, kernel, stride, _ in _LAYERS
        )
        self.norms = nn.ModuleList(
            nn.Identity() if start or name == "maps" else nn.BatchNorm2d(outputs)
            for name, _, _, outputs, *_ in _LAYERS
        )
        state = self.state_dict()
        state[f"convs.{len(_LAYERS) - 1}.bias"][:4] = -4.0  # nearly all of a frame is empty
        if start:
            saved = {t.name: numpy_helper.to_array(t) for t in onnx.load(start).graph.initializer}
            for index, (name, *_) in enumerate(_LAYERS):
                for part in ("weight", "bias"):
                    state[f"convs.{index}.{part}"].copy_(torch.tensor(saved[f"{name}.{part}"]))

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        made = {"image": image}
        for (name, source, *_, skip), conv, norm in zip(
            _LAYERS, self.convs, self.norms, strict=True
        ):
            x = norm(conv(made[source]))
            x = x if name == "maps" else x.relu_()
            made[name] = nn.functional.interpolate(x, scale_factor=2) + made[skip] if skip else x
        return made["maps"]

    def save(self, path: Path) -> None:
        graph, made = Graph(), {"image": IMAGE}
        for layer, conv, norm in zip(_LAYERS, self.convs, self.norms, strict=True):
            name, source, *_, stride, skip = layer
            if isinstance(norm, nn.BatchNorm2d):
                conv = nn.utils.fuse_conv_bn_eval(conv.eval(), norm.eval())
            weight, bias = conv.weight.detach().numpy(), conv.bias.detach().numpy()
            x = graph.conv(made[source], weight, bias, stride, name=name)
            x = x if name == "maps" else graph("Relu", x)
            made[name] = graph("Add", graph.doubled(x), made[skip]) if skip else x
        shapes = (1, 3, "height", "width"), (1, CHANNELS, "rows", "columns")
        graph.save(path, shapes, {LAYOUT_KEY: LAYOUT})
