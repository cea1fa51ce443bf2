"""Known-wrong edits of the reference, one list for each part of the handout."""

from bandit_mistakes_bayes import MISTAKES as BAYES
from bandit_mistakes_gradient import MISTAKES as GRADIENT
from bandit_mistakes_means import MISTAKES as MEANS

MISTAKES = [*MEANS, *GRADIENT, *BAYES]
