"""A picture of the gymnast. Shapes are in metres, as complex numbers, like the positions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from rlgrade_envs.gymnast.anatomy import BAR_RADIUS, CHIN, chin
from rlgrade_envs.particles import Vectors

PIXELS = 400
# Pillow does not smooth edges, so the picture is drawn larger and then reduced.
OVERSAMPLING = 3
FLOOR = -2.42

BACKGROUND, MAT, STEEL, BAR, OVER = "#F7F5F0", "#C9D6E3", "#DDDAD2", "#333333", "#117733"
SKIN, FAR_SKIN, ARM, HAIR = "#D9A074", "#B9825A", "#E5B089", "#3B2A20"
SHIRT, SHORTS, FAR_SHORTS, SHOE, FAR_SHOE = "#CC4455", "#332288", "#241862", "#44506A", "#2F3749"

# Outlines of an upright person who faces +x: from the head's centre, the shoulder and the ankle.
# fmt: off
FACE = (
    -0.06 - 0.06j, -0.088 + 0.0j, -0.07 + 0.07j, 0.1j, 0.065 + 0.08j, 0.088 + 0.035j,
    0.088 + 0.005j, 0.112 - 0.035j, 0.089 - 0.045j, 0.088 - 0.09j, CHIN, 0.03 - 0.105j,
)
HAIRCUT = (
    -0.062 - 0.062j, -0.094 - 0.02j, -0.099 + 0.03j, -0.08 + 0.082j, -0.04 + 0.11j, 0.02 + 0.116j,
    0.07 + 0.098j, 0.092 + 0.06j, 0.04 + 0.055j, 0.018 + 0.01j, -0.02 + 0.005j, -0.035 - 0.045j,
)
TRUNK = (
    -0.045 + 0.07j, 0.04 + 0.055j, 0.09 - 0.01j, 0.118 - 0.1j, 0.112 - 0.2j, 0.092 - 0.32j,
    0.094 - 0.45j, -0.098 - 0.45j, -0.08 - 0.33j, -0.098 - 0.2j, -0.108 - 0.08j, -0.09 + 0.02j,
)
FOOT = (
    -0.042 + 0.02j, 0.04 + 0.02j, 0.085 - 0.025j, 0.165 - 0.045j, 0.178 - 0.075j, -0.05 - 0.075j,
    -0.058 - 0.04j,
)
# fmt: on


class _Canvas:
    def __init__(self, top: float, bottom: float) -> None:
        size = PIXELS * OVERSAMPLING
        self.image = Image.new("RGB", (size, size), BACKGROUND)
        self._pen = ImageDraw.Draw(self.image)
        self._scale = size / (top - bottom)
        self._corner = complex(-(top - bottom) / 2, top)

    def polygon(self, corners: Sequence[complex] | Vectors, colour: str) -> None:
        self._pen.polygon([self._pixel(corner) for corner in corners], fill=colour)

    def disc(self, centre: complex, radius: float, colour: str) -> None:
        (x, y), r = self._pixel(centre), radius * self._scale
        self._pen.ellipse((x - r, y - r, x + r, y + r), fill=colour)

    def limb(self, start: complex, end: complex, radii: Sequence[float], colour: str) -> None:
        """Draw a rounded limb whose radius passes through `radii` at even intervals."""
        centres = np.linspace(start, end, len(radii))
        sides = 1j * _unit(end - start) * np.array(radii)
        self.polygon(np.concatenate([centres + sides, (centres - sides)[::-1]]), colour)
        self.disc(start, radii[0], colour)
        self.disc(end, radii[-1], colour)

    def _pixel(self, point: complex) -> tuple[float, float]:
        offset = (point - self._corner) * self._scale
        return offset.real, -offset.imag


def draw(pose: Vectors, close: bool) -> NDArray[np.uint8]:
    """Return an RGB picture of one gymnast. A `close` view leaves out most of the sky."""
    hands, elbows, shoulders, head, hips, knees, feet = pose
    canvas = _Canvas(top=0.7 if close else 2.4, bottom=FLOOR - 0.12)
    canvas.limb(0j, FLOOR * 1j, (0.025, 0.025), STEEL)
    canvas.polygon([FLOOR * 1j - 3, FLOOR * 1j + 3, 3 - 3j, -3 - 3j], MAT)
    over = close and chin(pose).imag >= BAR_RADIUS
    if close:
        for x in np.arange(-0.8, 0.8, 0.1) + 0.025 + BAR_RADIUS * 1j:
            canvas.limb(x, x + 0.05, (0.004, 0.004), OVER if over else "#B5B1A6")

    # The far limbs are shifted a little, to give the figure depth.
    shift = 0.03 * _unit(shoulders - hips) / 1j
    _leg(canvas, hips, knees + shift, feet + 1.5 * shift, (FAR_SKIN, FAR_SHORTS, FAR_SHOE))
    _arm(canvas, shoulders + shift, elbows + shift, hands, FAR_SKIN)
    canvas.limb(shoulders, head, (0.048, 0.042), SKIN)
    canvas.limb(hips + 0.06 * _unit(shoulders - hips), hips, (0.095, 0.102), SHORTS)
    canvas.polygon(_placed(TRUNK, shoulders, up=shoulders - hips), SHIRT)
    _leg(canvas, hips, knees, feet, (SKIN, SHORTS, SHOE))
    _head(canvas, head, up=head - shoulders)
    _arm(canvas, shoulders, elbows, hands, ARM)
    canvas.disc(0j, BAR_RADIUS, BAR)
    return np.array(canvas.image.reduce(OVERSAMPLING))


def _head(canvas: _Canvas, centre: complex, up: complex) -> None:
    canvas.polygon(_placed(FACE, centre, up), SKIN)
    canvas.polygon(_placed(HAIRCUT, centre, up), HAIR)
    eye, ear, lips, cheek = _placed(
        (0.062 + 0.012j, -0.008 - 0.012j, 0.085 - 0.068j, 0.06 - 0.064j), centre, up
    )
    canvas.disc(eye, 0.01, HAIR)
    canvas.disc(ear, 0.019, FAR_SKIN)
    canvas.limb(lips, cheek, (0.004, 0.003), "#8A4A3A")


def _arm(canvas: _Canvas, shoulder: complex, elbow: complex, hand: complex, skin: str) -> None:
    # The outline keeps the arm distinct where it crosses the face.
    for colour, margin in ((FAR_SKIN, 0.005), (skin, 0.0)):
        canvas.limb(shoulder, elbow, [r + margin for r in (0.056, 0.053, 0.047, 0.036)], colour)
        canvas.limb(elbow, hand, [r + margin for r in (0.036, 0.04, 0.028, 0.023)], colour)
        canvas.disc(hand, 0.038 + margin, colour)


def _leg(
    canvas: _Canvas, hip: complex, knee: complex, ankle: complex, colours: tuple[str, str, str]
) -> None:
    skin, shorts, shoe = colours
    canvas.limb(hip, knee, (0.085, 0.08, 0.068, 0.052), skin)
    canvas.limb(knee, ankle, (0.052, 0.058, 0.042, 0.031), skin)
    thigh = (0.094, -0.094, -0.084 - 0.23j, 0.084 - 0.23j)
    canvas.polygon(_placed(thigh, hip, up=hip - knee), shorts)
    canvas.disc(hip, 0.094, shorts)
    pointed_toes = np.exp(-0.6j)
    canvas.polygon(_placed(FOOT, ankle, up=(knee - ankle) * pointed_toes), shoe)


def _placed(outline: Sequence[complex], origin: complex, up: complex) -> Vectors:
    """Return an upright outline, turned so that its top points along `up`, at `origin`."""
    return origin + np.array(outline) * _unit(up) / 1j


def _unit(vector: complex) -> complex:
    return vector / abs(vector)
