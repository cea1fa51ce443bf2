"""The title and the hint of each mistake, whichever function makes it."""

WORDING = {
    "signature": (
        "the function's parameters are not those of the stub",
        "The checks call it as the stub declares it. Restore the names, order and defaults.",
    ),
    "return_shape": (
        "the result does not have the form that the docstring gives",
        "Compare the order and the shapes of what you return with the docstring.",
    ),
    "input_changed": (
        "an argument is changed in place",
        "Assigning an array to a new name does not copy it. Whose array do you write into?",
    ),
    "zeros": (
        "the result is still the zeros that it started as",
        "Is the array that you fill in the one that you return?",
    ),
    "integer_values": (
        "the values are cut down to whole numbers",
        "Print the dtype of your array of values. Was it made in the likeness of the policy?",
    ),
    "outside_loop": (
        "only the last state gets a result",
        "Check the indentation: is the assignment inside the loop over states?",
    ),
    "sizes": (
        "the number of states or actions is fixed in the code",
        "Not every process is RiverSwim. Where can you read both sizes?",
    ),
    "ignores_policy": (
        "the policy makes no difference to its evaluation",
        "Which action should be backed up in each state? Not the best one, nor all of them.",
    ),
    "gamma": (
        "the gamma that was passed in is not used",
        "Is the future discounted in every backup, and does each call pass gamma on?",
    ),
    "tol": (
        "the tol that was passed in is not used",
        "Does the stopping test use tol, and does each call pass it on?",
    ),
    "one_outcome": (
        "one next state stands in for the expectation over all of them",
        "An action can lead to several states. Does each of them add its share?",
    ),
    "unweighted": (
        "next states are not weighted by their probabilities",
        "A likely next state should count for more than a rare one. Where does T come in?",
    ),
    "averaged_twice": (
        "the expectation is divided by the number of states",
        "The probabilities already add up to 1. What is left to average?",
    ),
    "old_policy": (
        "the policy that was passed in comes back unchanged",
        "Is the array that you fill in the one that you return?",
    ),
    "mean_change": (
        "the stopping test looks at the average change, not the largest",
        "Many settled states can hide one that still moves.",
    ),
    "ends_early": (
        "the loop ends while the policy is still changing",
        "Must one state keep its action before you stop, or all? Is there a cap on the rounds?",
    ),
    "ignores_reward": (
        "the greedy step leaves out the reward",
        "Two actions that lead to the same state can still pay differently.",
    ),
    "ignores_future": (
        "where an action leads makes no difference to its worth",
        "Besides the reward, a backup has a term made from T and the values.",
    ),
    "minimum": (
        "the worst action is chosen",
        "Check the direction of your comparison.",
    ),
    "max_from_zero": (
        "the best value so far starts at 0, or at another number that can be too high",
        "What if every action is worth less than that?",
    ),
    "best_not_reset": (
        "the best value so far carries over from one state to the next",
        "Each state has its own contest between actions. Where does yours begin?",
    ),
    "truthiness": (
        "a best value of exactly 0 is taken for no value yet",
        "`not best` is true of 0.0 as well as of None.",
    ),
    "aliased": (
        "the sweeps stop after one or two, as if nothing had changed",
        "Are your old and new values the same array by the time that you compare them?",
    ),
    "no_abs": (
        "the stopping test notices changes in one direction only",
        "Values can fall as well as rise. Take the size of each change before you combine them.",
    ),
    "one_state_watched": (
        "the stopping test watches one state, not all of them",
        "Sweeps must go on while any state still changes.",
    ),
    "cap": (
        "the sweeps are cut off before the values settle",
        "With gamma near 1, thousands are needed. Let tol decide when to stop.",
    ),
    "improves_once": (
        "the loop ends after the first improvement",
        "When you compare the old policy with the new, are they still two different arrays?",
    ),
}
