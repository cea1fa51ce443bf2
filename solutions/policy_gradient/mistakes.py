"""Known mistakes. Those of a question are tried in the order listed."""

from dataclasses import replace

import mistakes_of_formulas
import mistakes_of_training

# Wide enough for code in float32, or with a small constant in a divisor.
WITHIN = 1e-4

MISTAKES = [
    replace(mistake, within=WITHIN)
    for mistake in (*mistakes_of_formulas.MISTAKES, *mistakes_of_training.MISTAKES)
]
