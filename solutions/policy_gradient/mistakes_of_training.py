"""Known mistakes in playing, updating and training."""

import probes

from rlgrade.mistakes import Mistake

MISTAKES = [
    Mistake(
        "counted_after_the_end",
        question="play_games",
        title="steps are recorded after a game has ended",
        hint=(
            "A copy starts again by itself, and its flags are true for one step only. "
            "Remember them."
        ),
        probe=probes.overruns,
        edit={"lengths += playing": "lengths += 1"},
        restyled={
            "game_loops": {"            if done[i]:\n                continue\n": ""},
            "vectorised": {"over = over | term": "over = term"},
        },
    ),
    Mistake(
        "last_step_dropped",
        question="play_games",
        title="the step that ends a game is left out",
        hint="That step has an action and a reward too. Do you record it before you mark the end?",
        probe=probes.recorded_steps,
        edit={
            "        lengths += playing\n": "",
            "playing &= ~(terminated | truncated)": (
                "playing &= ~(terminated | truncated)\n        lengths += playing"
            ),
        },
        restyled={"vectorised": {"D.append(~over)": "D.append(~(over | term | trunc))"}},
    ),
    Mistake(
        "next_observation",
        question="play_games",
        title="each action is stored with the observation that followed it",
        hint="The gradient needs the observation on which the action was chosen.",
        probe=probes.recorded_steps,
        edit={"(current, pushes, paid)": "(after, pushes, paid)"},
        restyled={"game_loops": {"append(obs[i])": "append(next_obs[i])"}},
    ),
    Mistake(
        "never_advanced",
        question="play_games",
        title="the first observation is used at every step",
        hint="What becomes of the observations that `step` returns?",
        probe=probes.recorded_steps,
        edit={"        current = after\n": ""},
        restyled={"game_loops": {"        obs = next_obs\n": ""}},
    ),
    Mistake(
        "stops_at_first_end",
        question="play_games",
        title="the batch stops when its first game ends",
        hint="The other games are still going. Any, or all?",
        probe=probes.recorded_steps,
        edit={"playing.any()": "playing.all()"},
        restyled={"game_loops": {"not all(done)": "not any(done)"}},
    ),
    Mistake(
        "truncation_ignored",
        question="play_games",
        title="a game does not end at the time limit",
        hint="`step` reports two ways for a game to end.",
        probe=probes.truncation,
        edit={"~(terminated | truncated)": "~terminated"},
        restyled={"game_loops": {" or truncated[i]": ""}},
    ),
    Mistake(
        "step_limit",
        question="play_games",
        title="games are cut off after a fixed number of steps",
        hint=(
            "The environment has its own limit, which may be any number. Let it say when games end."
        ),
        probe=probes.long_game,
        edit={"while playing.any():": "while playing.any() and len(history) < 500:"},
        restyled={"vectorised": {"not over.all()": "not over.all() and len(A) < 1000"}},
    ),
    Mistake(
        "greedy",
        question="play_games",
        title="the games are played with the likeliest action",
        hint="REINFORCE learns from the actions that the policy draws by chance.",
        probe=probes.variety,
        edit={"sample_actions(": "np.argmax(", "[playing]), rng)": "[playing]), axis=1)"},
        restyled={
            "game_loops": {
                "sample_actions(action_probabilities(network, obs), rng)": (
                    "np.argmax(action_probabilities(network, obs), 1)"
                )
            }
        },
    ),
    Mistake(
        "fixed_starts",
        question="play_games",
        title="every batch begins from the same starts",
        hint="A fixed seed in `reset` repeats the starts. The environment is seeded already.",
        probe=probes.variety,
        edit={"current, _ = envs.reset()": "current, _ = envs.reset(seed=0)"},
        restyled={"live_games_only": {"int(rng.integers(2**62))": "42"}},
    ),
    Mistake(
        "fixed_draws",
        question="play_games",
        title="every batch draws the same random numbers",
        hint="A generator that is seeded inside the function starts afresh each time. Use `rng`.",
        probe=probes.variety,
        edit={"history = []": "history, rng = [], np.random.default_rng(0)"},
        restyled={
            "game_loops": {"    n = envs": "    rng = np.random.default_rng(7)\n    n = envs"}
        },
    ),
    Mistake(
        "descends",
        question="reinforce_update",
        title="the update makes good actions less likely",
        hint="Adam goes downhill. Is your gradient that of the loss, or of the expected return?",
        probe=probes.gradient,
        edit={"-advantages": "advantages"},
        restyled={"game_loops": {"total -=": "total +="}},
    ),
    Mistake(
        "summed",
        question="reinforce_update",
        title="the loss is a sum over the steps, not their mean",
        hint="`backward` adds up its rows. Where is the 1/N?",
        probe=probes.gradient,
        edit={" / len(taken)": ""},
        restyled={"game_loops": {"total / steps": "total"}},
    ),
    Mistake(
        "mean_over_games",
        question="reinforce_update",
        title="the loss is divided by the number of games",
        hint="N is the number of steps in all the games together.",
        probe=probes.gradient,
        edit={"len(taken)": "len(games)"},
        restyled={"game_loops": {"total / steps": "total / len(games)"}},
    ),
    Mistake(
        "raw_returns",
        question="reinforce_update",
        title="the returns are not normalised",
        hint="Which of your functions turns returns into the A[t] of the loss?",
        probe=probes.gradient,
        edit={"normalize_returns(to_go)": "to_go"},
        restyled={"game_loops": {"normalize_returns(returns)": "returns"}},
    ),
    Mistake(
        "rewards_for_returns",
        question="reinforce_update",
        title="steps are weighted by their rewards, not their returns",
        hint="On cart-pole every reward is 1. What tells a good step from a bad one?",
        probe=probes.gradient,
        edit={"normalize_returns(to_go)": "normalize_returns([game.rewards for game in games])"},
        restyled={
            "game_loops": {"normalize_returns(returns)": "normalize_returns([g[2] for g in games])"}
        },
    ),
    Mistake(
        "normalised_per_game",
        question="reinforce_update",
        title="the update normalises each game by itself",
        hint="`normalize_returns` needs the whole batch in one call.",
        probe=probes.gradient,
        edit={"normalize_returns(to_go)": "[normalize_returns([each])[0] for each in to_go]"},
        restyled={
            "game_loops": {
                "normalize_returns(returns)": "[normalize_returns([r])[0] for r in returns]"
            }
        },
    ),
    Mistake(
        "games_joined",
        question="reinforce_update",
        title="the update discounts the games as one long game",
        hint="`discounted_returns` needs one array for each game.",
        probe=probes.gradient,
        edit={
            "[game.rewards for game in games]": (
                "[np.concatenate([game.rewards for game in games])]"
            )
        },
        restyled={"vectorised": {"list(R)": "[np.hstack(R)]"}},
    ),
    Mistake(
        "unweighted",
        question="reinforce_update",
        title="the steps are not weighted by their advantages",
        hint="Then every action that was taken becomes likelier, good or bad.",
        probe=probes.gradient,
        edit={"advantages[:, None] * ": ""},
        restyled={"game_loops": {"advantage[t] * ": ""}},
    ),
    Mistake(
        "gamma_not_passed",
        question="reinforce_update",
        title="the update is the same whatever γ is",
        hint="Which discount reaches `discounted_returns`?",
        probe=probes.update_ignores_gamma,
        edit={"games], gamma)": "games], 0.99)"},
        restyled={"game_loops": {"games], gamma)": "games], 0.95)"}},
    ),
    Mistake(
        "optimizer_unused",
        question="reinforce_update",
        title="the optimizer that was passed in never takes a step",
        hint="Adam's running averages live in that object. Give it your gradient.",
        probe=probes.optimizer_steps,
        edit={"optimizer.step(network": "Adam(network).step(network"},
        restyled={
            "game_loops": {
                "optimizer.step(total / steps)": "network.parameters -= 0.01 * total / steps"
            }
        },
    ),
    Mistake(
        "step_per_game",
        question="reinforce_update",
        title="the optimizer takes a step for each game",
        hint=(
            "After one step the other games are from an older policy. "
            "Make one gradient of them all."
        ),
        probe=probes.optimizer_steps,
        edit={
            "    optimizer.step(network": ("    for _ in games:\n        optimizer.step(network")
        },
        restyled={"game_loops": {"    optimizer.step(": "        optimizer.step("}},
    ),
    Mistake(
        "zero_gradient_skipped",
        question="reinforce_update",
        title="no step is taken when every advantage is 0",
        hint="Adam's running averages change even then. Every batch gets its step.",
        probe=probes.skips_zero_gradient,
        edit={"optimizer.step(network": "if advantages.any():\n        optimizer.step(network"},
    ),
    Mistake(
        "advantages_clipped",
        question="reinforce_update",
        title="large advantages are clipped",
        hint="That is another loss. Use each advantage as it is.",
        probe=probes.clips_advantages,
        edit={"-advantages[": "-advantages.clip(-3, 3)["},
    ),
    Mistake(
        "one_batch",
        question="train",
        title="every update learns from the first batch",
        hint="The gradient is right only for games that the present policy played.",
        probe=probes.training_counts,
        edit={
            "        batch = play_games(network, envs, rng)\n": "",
            "curve = []": "curve, batch = [], play_games(network, envs, rng)",
        },
        restyled={
            "game_loops": {
                "games = play_games(network, envs, rng)": (
                    "games = games if iteration else play_games(network, envs, rng)"
                )
            }
        },
    ),
    Mistake(
        "no_steps",
        question="train",
        title="the optimizer that was passed in never takes a step",
        hint=(
            "Do you update at all, and with that optimizer? A new Adam forgets its "
            "running averages."
        ),
        probe=probes.training_counts,
        edit={
            "(network, optimizer, batch": (
                "(network, Adam(network, optimizer.learning_rate), batch"
            )
        },
        restyled={
            "game_loops": {"        reinforce_update(network, optimizer, games, gamma)\n": ""}
        },
    ),
    Mistake(
        "one_short",
        question="train",
        title="there is one iteration too few",
        hint="How many numbers does your range hold?",
        probe=probes.training_counts,
        edit={"range(iterations)": "range(1, iterations)"},
        restyled={"game_loops": {"range(iterations)": "range(iterations - 1)"}},
    ),
    Mistake(
        "stops_early",
        question="train",
        title="training stops once the games are long",
        hint="The caller decides when the task is solved. Make as many iterations as it asks for.",
        probe=probes.training_stops_early,
        edit={
            "    return np.array": (
                "        if np.mean(curve[-1]) >= 475:\n            break\n    return np.array"
            )
        },
    ),
    Mistake(
        "rewards_for_lengths",
        question="train",
        title="total rewards are returned in place of lengths",
        hint="They agree on cart-pole only because each step pays 1.",
        probe=probes.training_result,
        edit={"len(game.rewards)": "game.rewards.sum()"},
        restyled={"game_loops": {"len(game.actions)": "sum(game.rewards)"}},
    ),
    Mistake(
        "means_returned",
        question="train",
        title="only each iteration's mean length is returned",
        hint="The spread matters too: return the length of every game.",
        probe=probes.training_result,
        edit={"np.array(curve)": "np.mean(curve, axis=1)"},
        restyled={"game_loops": {"return lengths": "return list(lengths.mean(1))"}},
    ),
    Mistake(
        "fixed_generator",
        question="train",
        title="every call of train draws the same random numbers",
        hint="The lab calls it once for each iteration. Use the `rng` that you are given.",
        probe=probes.training_repeats,
        edit={"curve = []": "curve, rng = [], np.random.default_rng(0)"},
        restyled={"self_contained": {"rng.spawn": "np.random.default_rng(3).spawn"}},
    ),
    Mistake(
        "discount_not_passed",
        question="train",
        title="the updates use another discount than the one given",
        hint="Which γ reaches `reinforce_update`?",
        probe=probes.training_discount,
        edit={"batch, gamma)": "batch, 0.99)"},
        restyled={"game_loops": {"games, gamma)": "games, 0.95)"}},
    ),
]
