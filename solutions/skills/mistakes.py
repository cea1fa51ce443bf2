"""Known-wrong edits of the reference."""

import skill_mistakes_acting
import skill_mistakes_learning

MISTAKES = skill_mistakes_acting.MISTAKES + skill_mistakes_learning.MISTAKES
