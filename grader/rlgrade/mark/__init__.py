"""The page on which a person marks written answers, settles doubts and scores groups."""
