"""Known mistakes. Within a question, the first that matches is named."""

from buffer_mistakes import BUFFER_MISTAKES
from loss_mistakes import LOSS_MISTAKES
from pace_mistakes import SCHEDULE_MISTAKES, UPDATE_MISTAKES
from target_mistakes import TARGET_MISTAKES

MISTAKES = [
    *BUFFER_MISTAKES,
    *SCHEDULE_MISTAKES,
    *TARGET_MISTAKES,
    *LOSS_MISTAKES,
    *UPDATE_MISTAKES,
]
