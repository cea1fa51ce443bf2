"""The gymnast's body: 70 kg and 1.8 m, facing +x, with the hands on a bar at the origin.

Left and right move together, so each mass and each torque stands for both limbs.
"""

import math

import numpy as np

from rlgrade_envs.particles import Body, Joint, Link, Point, Reals, Vectors

# Each angle is 0 when hanging straight, and grows as the joint folds.
JOINTS = ("elbow", "shoulder", "hip", "knee")
LOW = np.radians([0.0, -15.0, -20.0, 0.0])
HIGH = np.radians([150.0, 180.0, 110.0, 120.0])
STRENGTH = np.array([120.0, 160.0, 200.0, 120.0])  # N m
for _constant in (LOW, HIGH, STRENGTH):
    _constant.flags.writeable = False

HEAD_RADIUS = 0.105
BAR_RADIUS = 0.018
# From the centre of the head, when upright.
CHIN = 0.07 - 0.11j

POINTS = (
    Point("hands", 0j, mass=1.0, pinned=True),
    Point("elbows", -0.33j, mass=4.0),
    Point("shoulders", -0.63j, mass=17.0),
    Point("head", -0.40j, mass=5.0),
    Point("hips", -1.15j, mass=26.0),
    Point("knees", -1.58j, mass=11.0),
    Point("feet", -2.01j, mass=6.0),
)
SHOULDERS, HEAD = 2, 3

BONES = (
    ("hands", "elbows"),
    ("elbows", "shoulders"),
    ("shoulders", "head"),
    ("shoulders", "hips"),
    ("hips", "knees"),
    ("knees", "feet"),
)


def make_body(damping: float = 1.0) -> Body:
    """Return the body, with its usual damping multiplied by `damping`.

    Its joints are those of `JOINTS`, then the neck, which has no muscle.
    """
    links = [Link(start, end, damping=150.0 * damping) for start, end in BONES]
    # The head has to go round the bar.
    links.append(Link("hands", "head", limits=(HEAD_RADIUS + BAR_RADIUS, math.inf), stiffness=2e4))

    # Damping includes a muscle's loss of strength with speed, which sets the pace of a pull.
    elbow, shoulder, hip, knee = zip(LOW, HIGH, strict=True)
    joints = [
        Joint("shoulders", "elbows", "hands", elbow, stiffness=1500.0, damping=16.0 * damping),
        Joint("elbows", "shoulders", "hips", shoulder, stiffness=2500.0, damping=20.0 * damping),
        Joint("shoulders", "hips", "knees", hip, stiffness=4000.0, damping=12.0 * damping),
        Joint("feet", "knees", "hips", knee, stiffness=3000.0, damping=8.0 * damping),
        Joint("hips", "shoulders", "head", (0.0, 0.0), stiffness=1000.0, damping=5.0 * damping),
    ]
    # With no damping, bones ring and limbs rattle between their limits, which needs finer steps.
    return Body(POINTS, links, joints, refinement=1 if damping else 2)


def hanging(body: Body, angles: Reals) -> Vectors:
    """Return straight poses at `angles` from vertical, already stretched by their weight.

    Unstretched bones would start every episode with a bounce.
    """
    bones = body.links[: len(BONES)]
    carried = body.masses[:, 0].copy()
    for bone in reversed(bones):
        carried[body.index[bone.start]] += carried[body.index[bone.end]]
    sag = np.zeros_like(body.masses)
    for bone in bones:
        start, end = body.index[bone.start], body.index[bone.end]
        sag[end] = sag[start] + carried[end] * body.gravity / bone.stiffness
    return (body.at_rest().positions - 1j * sag * np.cos(angles)) * np.exp(1j * angles)


def chin(positions: Vectors) -> Vectors:
    """Return where the tip of the chin is, for positions of shape (points, ...)."""
    neck = positions[HEAD] - positions[SHOULDERS]
    return positions[HEAD] + CHIN * neck / (1j * np.abs(neck))
