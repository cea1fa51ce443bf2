"""Known mistakes in the five functions that are formulas."""

import probes

from rlgrade.mistakes import Mistake

MISTAKES = [
    Mistake(
        "logits_returned",
        question="action_probabilities",
        title="the logits are returned as if they were probabilities",
        hint="Logits may be negative, and need not sum to 1. What turns them into probabilities?",
        probe=probes.softmax_sums,
        edit={"return weights / weights.sum(axis=1, keepdims=True)": "return logits"},
    ),
    Mistake(
        "wrong_axis",
        question="action_probabilities",
        title="the probabilities sum to 1 over the observations, not over the actions",
        hint="Each row is one decision. Along which axis should the entries add up to 1?",
        probe=probes.softmax_sums,
        edit={"weights.sum(axis=1,": "weights.sum(axis=0,"},
        restyled={"libraries": {"axis=1": "axis=0"}},
    ),
    Mistake(
        "one_total",
        question="action_probabilities",
        title="the whole batch shares one total probability of 1",
        hint="It works for a single observation. What does your sum cover when there are several?",
        probe=probes.softmax_sums,
        edit={"weights.sum(axis=1, keepdims=True)": "weights.sum()"},
        restyled={"libraries": {", axis=1": ""}},
    ),
    Mistake(
        "overflow",
        question="action_probabilities",
        title="large logits break the softmax",
        hint="exp(1000) overflows. Adding one number to a whole row leaves its softmax unchanged.",
        probe=probes.softmax_range,
        edit={" - logits.max(axis=1, keepdims=True)": ""},
        restyled={"row_loops": {"logit - biggest": "logit"}},
    ),
    Mistake(
        "one_shift",
        question="action_probabilities",
        title="one shift serves all rows, so a row far below the others becomes 0/0",
        hint="Each row needs a shift of its own.",
        probe=probes.softmax_range,
        edit={"logits.max(axis=1, keepdims=True)": "logits.max()"},
        restyled={"row_loops": {"max(logits)": "network.forward(observations).max()"}},
    ),
    Mistake(
        "argmax",
        question="sample_actions",
        title="the likeliest action is always taken",
        hint=(
            "The gradient is an average over actions that the policy draws. Where is your chance?"
        ),
        probe=probes.sampling,
        edit={"return (draws >= boundaries).sum(axis=1)": "return probabilities.argmax(axis=1)"},
        restyled={"row_loops": {"rng.choice(len(row), p=row)": "np.argmax(row)"}},
    ),
    Mistake(
        "shared_draw",
        question="sample_actions",
        title="one random number decides every row",
        hint="The games of a batch then act alike. How many random numbers do n rows need?",
        probe=probes.sampling,
        edit={"rng.random((len(probabilities), 1))": "rng.random()"},
        restyled={"vectorised": {"size=probabilities.shape": "size=probabilities.shape[1]"}},
    ),
    Mistake(
        "reseeded",
        question="sample_actions",
        title="every call draws the same random numbers",
        hint="A generator that is seeded inside the function starts afresh each time. Use `rng`.",
        probe=probes.sampling,
        edit={"rng.random(": "np.random.default_rng(0).random("},
        restyled={"single_precision": {"    u = ": "    np.random.seed(1)\n    u = "}},
    ),
    Mistake(
        "uniform",
        question="sample_actions",
        title="all actions are equally likely, whatever the probabilities",
        hint="Where do the probabilities enter your draw?",
        probe=probes.sampling,
        edit={
            "return (draws >= boundaries).sum(axis=1)": (
                "return rng.integers(probabilities.shape[1], size=len(draws))"
            )
        },
        restyled={"row_loops": {", p=row": ""}},
    ),
    Mistake(
        "reversed",
        question="sample_actions",
        title="each action is drawn with another action's probability",
        hint="Try the row (1, 0) by hand. Which way should your comparison go?",
        probe=probes.sampling,
        edit={"draws >= boundaries": "draws < boundaries"},
        restyled={"row_loops": {"p=row": "p=row[::-1]"}},
    ),
    Mistake(
        "two_actions",
        question="sample_actions",
        title="only actions 0 and 1 are ever drawn",
        hint="Cart-pole has two actions, but a row may have any number.",
        probe=probes.sampling,
        edit={"[:, :-1]": "[:, :1]"},
        restyled={"row_loops": {"rng.choice(len(row), p=row)": "int(rng.random() >= row[0])"}},
    ),
    Mistake(
        "summed_forwards",
        question="discounted_returns",
        title="a step's return sums the rewards before it",
        hint="An action can affect only what comes after it. From which end should the sum grow?",
        probe=probes.returns,
        edit={"reversed(range(len(game_rewards)))": "range(len(game_rewards))"},
        restyled={"step_loops": {"range(t, len(game))": "range(t + 1)", "(k - t)": "(t - k)"}},
    ),
    Mistake(
        "left_reversed",
        question="discounted_returns",
        title="the returns are right, but in reverse order",
        hint=(
            "If you collect them from the last step to the first, what must happen "
            "before you return?"
        ),
        probe=probes.returns,
        edit={"game_returns[step] =": "game_returns[-1 - step] ="},
        restyled={"libraries": {"dtype=float)[::-1]": "dtype=float)"}},
    ),
    Mistake(
        "carried_over",
        question="discounted_returns",
        title="one game's return runs on into the next game's",
        hint="What is your running sum when a new game begins?",
        probe=probes.returns,
        edit={
            "        following = 0.0\n": "",
            "    returns = []\n": "    returns, following = [], 0.0\n",
        },
        restyled={
            "single_precision": {
                "        for t in": (
                    "        g[-1] += gamma * out[-1][0] if out else 0\n        for t in"
                )
            }
        },
    ),
    Mistake(
        "joined_games",
        question="discounted_returns",
        title="the games are discounted as if they were one long game",
        hint="A game's last step has no future. Which rewards does its return hold in your code?",
        probe=probes.returns,
        edit={
            "in rewards:": "in reversed(rewards):",
            "        following = 0.0\n": "",
            "    returns = []\n": "    returns, following = [], 0.0\n",
            "return returns": "return returns[::-1]",
        },
        restyled={
            "vectorised": {
                "[one(r) for r in rewards]": (
                    "np.split(one(np.hstack(rewards)), np.cumsum([len(r) for r in rewards])[:-1])"
                )
            }
        },
    ),
    Mistake(
        "no_discount",
        question="discounted_returns",
        title="later rewards are not discounted",
        hint="Which argument does your function never use?",
        probe=probes.returns,
        edit={"gamma * following": "following"},
        restyled={"step_loops": {"gamma ** (k - t) * game[k]": "game[k]"}},
    ),
    Mistake(
        "own_reward_discounted",
        question="discounted_returns",
        title="a step's own reward is discounted too",
        hint="What should the return of a game's last step be?",
        probe=probes.returns,
        edit={
            "game_rewards[step] + gamma * following": ("gamma * (game_rewards[step] + following)")
        },
        restyled={"step_loops": {"(k - t)": "(k - t + 1)"}},
    ),
    Mistake(
        "discounted_from_start",
        question="discounted_returns",
        title="rewards are discounted from the start of the game",
        hint="The power of γ counts the steps from t, not from 0.",
        probe=probes.returns,
        edit={
            "game_rewards[step] + gamma * following": (
                "gamma**step * game_rewards[step] + following"
            )
        },
        restyled={"step_loops": {"(k - t)": "k"}},
    ),
    Mistake(
        "own_reward_missing",
        question="discounted_returns",
        title="a step's own reward is left out of its return",
        hint="The return of step t begins with the reward of step t.",
        probe=probes.returns,
        edit={
            "game_returns[step] = following": (
                "game_returns[step] = following - game_rewards[step]"
            )
        },
        restyled={"step_loops": {"range(t, len(game))": "range(t + 1, len(game))"}},
    ),
    Mistake(
        "whole_game",
        question="discounted_returns",
        title="every step gets the return of the whole game",
        hint="Each step has a return of its own, made of the rewards from that step on.",
        probe=probes.returns,
        edit={"game_returns[step] =": "game_returns[:] ="},
        restyled={"step_loops": {"range(t, len(game))": "range(len(game))", "(k - t)": "k"}},
    ),
    Mistake(
        "integer_array",
        question="discounted_returns",
        title="the returns of integer rewards are cut to whole numbers",
        hint="An array made like an integer array holds integers. Give yours a float type.",
        probe=probes.returns_of_integers,
        edit={"np.zeros(len(game_rewards))": "np.zeros_like(game_rewards)"},
        restyled={"single_precision": {"np.array(r, dtype=np.float32)": "np.array(r)"}},
    ),
    Mistake(
        "divides_by_discount",
        question="discounted_returns",
        title="the sum is divided by a power of γ, which may be 0",
        hint=(
            "That power is 0 when γ is, and rounds to 0 in a long game. "
            "Work back from the last step."
        ),
        probe=probes.returns_at_extremes,
        edit={
            "game_rewards[step] + gamma * following": (
                "gamma**step * game_rewards[step] + following"
            ),
            "game_returns[step] = following": "game_returns[step] = following / gamma**step",
        },
        restyled={"step_loops": {"gamma ** (k - t)": "gamma**k / gamma**t"}},
    ),
    Mistake(
        "rewards_overwritten",
        question="discounted_returns",
        title="the returns are written over the rewards",
        hint="The caller still needs its rewards. Fill a new array.",
        probe=probes.returns_change_argument,
        edit={"np.zeros(len(game_rewards))": "np.asarray(game_rewards, dtype=float)"},
        restyled={
            "single_precision": {"np.array(r, dtype=np.float32)": "np.asarray(r, dtype=float)"}
        },
    ),
    Mistake(
        "per_game",
        question="normalize_returns",
        title="each game is normalised by itself",
        hint=(
            "Then a long game looks no better than a short one. Whose mean and spread are wanted?"
        ),
        probe=probes.normalized,
        edit={
            "(game_returns - mean) / spread": (
                "(game_returns - game_returns.mean()) / (game_returns.std() + 1e-8)"
            )
        },
        restyled={"libraries": {"np.mean(flat)": "np.mean(g)", "np.std(flat)": "np.std(g)"}},
    ),
    Mistake(
        "mean_of_means",
        question="normalize_returns",
        title="the mean is taken over games, not over steps",
        hint="A long game has more steps, so it counts for more in the mean.",
        probe=probes.normalized,
        edit={"pooled.mean()": "np.mean([each.mean() for each in returns])"},
        restyled={"libraries": {"np.mean(flat)": "np.mean(list(map(np.mean, returns)))"}},
    ),
    Mistake(
        "variance",
        question="normalize_returns",
        title="the divisor is the variance",
        hint="The results should have a spread of 1. Is a square root missing?",
        probe=probes.normalized,
        edit={"pooled.std()": "pooled.var()"},
        restyled={"step_loops": {"math.sqrt(": "("}},
    ),
    Mistake(
        "sample_deviation",
        question="normalize_returns",
        title="the variance divides by N − 1",
        hint="Here it divides by the number of steps, N.",
        probe=probes.normalized,
        edit={"pooled.std()": "pooled.std(ddof=1)"},
        restyled={"libraries": {"np.std(flat)": "np.std(flat, ddof=1)"}},
    ),
    Mistake(
        "not_centred",
        question="normalize_returns",
        title="the mean is not subtracted",
        hint="The results should average 0, so that the worse steps become less likely.",
        probe=probes.normalized,
        edit={"(game_returns - mean) / spread": "game_returns / spread"},
        restyled={"step_loops": {"(value - mean) / std": "value / std"}},
    ),
    Mistake(
        "not_scaled",
        question="normalize_returns",
        title="the results are not divided by the spread",
        hint="Over the batch, the results should have a standard deviation of 1.",
        probe=probes.normalized,
        edit={"(game_returns - mean) / spread": "game_returns - mean"},
        restyled={"step_loops": {"(value - mean) / std": "value - mean"}},
    ),
    Mistake(
        "zero_spread",
        question="normalize_returns",
        title="equal returns are divided by a spread of 0",
        hint="0/0 is NaN, and one NaN ruins every weight. What does the docstring ask for here?",
        probe=probes.normalized_equals,
        edit={" + 1e-8": ""},
        restyled={"step_loops": {"std == 0": "False"}},
    ),
    Mistake(
        "returns_overwritten",
        question="normalize_returns",
        title="the returns that were passed in are changed",
        hint="Operators such as -= and /= write into the caller's array. Make new ones.",
        probe=probes.normalizing_changes_argument,
        edit={
            "(game_returns - mean) / spread": (
                "np.divide(game_returns - mean, spread, out=game_returns)"
            )
        },
    ),
    Mistake(
        "sign_flipped",
        question="log_probability_gradient",
        title="the gradient has the opposite sign",
        hint=(
            "Raising the chosen action's logit makes it likelier. "
            "The loss's minus sign comes later."
        ),
        probe=probes.score,
        edit={"chosen - probabilities": "probabilities - chosen"},
        restyled={"vectorised": {"return g": "return -g"}},
    ),
    Mistake(
        "chosen_only",
        question="log_probability_gradient",
        title="only the chosen action's logit gets a gradient",
        hint="Every logit is in the softmax's denominator. What does raising another one do?",
        probe=probes.score,
        edit={"chosen - probabilities": "chosen * (1 - probabilities)"},
        restyled={"row_loops": {"= -probabilities[i][b]": "= 0"}},
    ),
    Mistake(
        "no_logarithm",
        question="log_probability_gradient",
        title="this is the gradient of π, not of log π",
        hint="Take the logarithm of the softmax first: it becomes a difference of two terms.",
        probe=probes.score,
        edit={
            "chosen - probabilities": (
                "(chosen - probabilities) * (chosen * probabilities).sum(axis=1, keepdims=True)"
            )
        },
        restyled={"libraries": {" / p[a]": ""}},
    ),
    Mistake(
        "not_through_softmax",
        question="log_probability_gradient",
        title="the gradient is with respect to the probabilities, not the logits",
        hint="The network's outputs are the logits. Carry the derivative on through the softmax.",
        probe=probes.score,
        edit={"chosen - probabilities": "chosen / probabilities"},
        restyled={"libraries": {"jacobian[a]": "np.eye(len(p))[a]"}},
    ),
    Mistake(
        "averaged",
        question="log_probability_gradient",
        title="the gradient is divided by the number of rows",
        hint="Each row is a gradient of its own. The average belongs to the update.",
        probe=probes.score,
        edit={"chosen - probabilities": "(chosen - probabilities) / len(actions)"},
        restyled={"vectorised": {"return g": "return g / len(g)"}},
    ),
    Mistake(
        "probabilities_overwritten",
        question="log_probability_gradient",
        title="the probabilities that were passed in are changed",
        hint="Assigning an array to a new name does not copy it.",
        probe=probes.score_changes_argument,
        edit={"chosen - probabilities": "np.subtract(chosen, probabilities, out=probabilities)"},
        restyled={"vectorised": {"g = -probabilities": "g = probabilities\n    g *= -1"}},
    ),
]
