"""The templates of a release."""

from rlgrade.author.archive import renderer

render = renderer("rlgrade.release")
