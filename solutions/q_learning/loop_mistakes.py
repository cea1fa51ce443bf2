"""Mistakes in the training loops. symptoms.py recognises each by its name."""

from collections.abc import Iterator, Mapping

from symptoms import symptom_of

from rlgrade.mistakes import Mistake

Edit = Mapping[str, str]


def in_loops(
    name: str, title: str, hint: str, restyled: Mapping[str, Mapping[str, Edit]] = {}, **edits: Edit
) -> Iterator[Mistake]:
    """Yield one mistake for each loop that has an edit. `restyled` is keyed by loop too."""
    for loop, edit in edits.items():
        yield Mistake(
            name,
            question=loop,
            title=title,
            hint=hint,
            probe=symptom_of(loop),
            edit=edit,
            restyled=restyled.get(loop, {}),
        )


NEVER_ENDS = {"if terminated else": "if False else"}
NEVER_TOLD = {"terminated, gamma)": "False, gamma)"}
CUT_ENDS = {"if terminated else": "if terminated or truncated else"}
CUT_TOLD = {"terminated, gamma)": "terminated or truncated, gamma)"}
NO_GAMMA = {"gamma * future": "future"}
STAYS = {"state = next_state": "pass"}
PLAYS_ON = {"done = terminated or truncated": "done = terminated"}
LIKELIEST = {"rng.choice(len(chances), p=chances)": "np.argmax(chances)"}
LIKELIEST_OF_VALUES = {"rng.choice(len(values), p=policy(values))": "np.argmax(policy(values))"}
RESEEDS = {"state, _ = env.reset()": "state, _ = env.reset(); rng = np.random.default_rng(0)"}
CAPPED = {"while not done:": "for _ in range(100):\n            if done: break"}
SKIPS_LAST = {"q.update(": "terminated or truncated or q.update("}
MAXIMUM = "np.max(next_values)"
EXPECTATION = "np.dot(policy(next_values), next_values)"
ERROR = "(target - values[action]) ** 2"

LOOP_MISTAKES = [
    *in_loops(
        "bootstraps_past_terminal",
        "the target looks beyond a terminal state",
        "An approximator predicts something for every state. What is left to earn after the end?",
        q_learning=NEVER_TOLD,
        sarsa=NEVER_ENDS,
        expected_sarsa=NEVER_ENDS,
        double_q_learning=NEVER_TOLD,
        centred_q_learning=NEVER_ENDS,
        restyled={"sarsa": {"early": {"r if end else ": ""}}},
    ),
    *in_loops(
        "time_limit_as_terminal",
        "a time limit is treated as a terminal state",
        "Both flags end the episode. Which of them says that the next state is worth nothing?",
        q_learning=CUT_TOLD,
        sarsa=CUT_ENDS,
        expected_sarsa=CUT_ENDS,
        double_q_learning=CUT_TOLD,
        centred_q_learning=CUT_ENDS,
        restyled={"sarsa": {"loops": {"if term:": "if term or trunc:"}}},
    ),
    *in_loops(
        "no_discount",
        "later rewards are not discounted",
        "Follow gamma from the arguments to the target.",
        q_learning={"terminated, gamma)": "terminated, 1.0)"},
        sarsa=NO_GAMMA,
        expected_sarsa=NO_GAMMA,
        monte_carlo={"rewards, gamma)": "rewards, 1.0)"},
        centred_q_learning=NO_GAMMA,
        restyled={"expected_sarsa": {"float32": {"f32(gamma) * ": ""}}},
    ),
    *in_loops(
        "state_not_advanced",
        "the state never moves on",
        "Every update is for the episode's first state. Where should the next step start from?",
        q_learning=STAYS,
        sarsa={"state, action = next_state, next_action": "action = next_action"},
        expected_sarsa=STAYS,
        double_q_learning=STAYS,
        monte_carlo={"state, reward, terminated": "_, reward, terminated"},
        centred_q_learning=STAYS,
        restyled={"q_learning": {"random_ties": {"obs = new_obs": "pass"}}},
    ),
    *in_loops(
        "steps_past_time_limit",
        "the episode goes on after its time limit",
        "A step reports two flags, and either one ends the episode.",
        q_learning=PLAYS_ON,
        sarsa=PLAYS_ON,
        expected_sarsa=PLAYS_ON,
        double_q_learning=PLAYS_ON,
        monte_carlo=PLAYS_ON,
        centred_q_learning=PLAYS_ON,
    ),
    *in_loops(
        "last_step_skipped",
        "the last step of an episode is never learned from",
        "The last reward is often the one that matters. Does your loop leave before its update?",
        q_learning=SKIPS_LAST,
        expected_sarsa=SKIPS_LAST,
        sarsa={"q.update(": "terminated or q.update("},
    ),
    *in_loops(
        "difference_as_target",
        "the approximator is given a difference in place of the target",
        "The approximator works out how far off it was. Tell it only where to go.",
        q_learning={"action, target)": "action, target - q.predict(state)[action])"},
        sarsa={"gamma * future": "gamma * future - q.predict(state)[action]"},
        expected_sarsa={"gamma * future": "gamma * future - values[action]"},
    ),
    *in_loops(
        "next_state_updated",
        "the update goes to the state that the step reached",
        "An action belongs to the state in which it was taken. When do you move on?",
        q_learning={"q.update(state,": "q.update(next_state,"},
        monte_carlo={
            "states.append(state)": "pass",
            "rewards.append(": "states.append(state); rewards.append(",
        },
    ),
    *in_loops(
        "own_step_limit",
        "the loop cuts long episodes short",
        "The environment keeps the time. Play on until it reports one of its two flags.",
        q_learning=CAPPED,
        monte_carlo=CAPPED,
    ),
    *in_loops(
        "generator_reseeded",
        "every episode starts a generator from the same seed",
        "The agent then explores in the same way each time. Draw from the `rng` you are given.",
        q_learning=RESEEDS,
        sarsa=RESEEDS,
        expected_sarsa=RESEEDS,
        double_q_learning=RESEEDS,
        monte_carlo=RESEEDS,
    ),
    *in_loops(
        "same_seed",
        "every episode is reset with the same seed",
        "The agent then meets the same luck each time. Seeding is the caller's job.",
        q_learning={"env.reset()": "env.reset(seed=0)"},
    ),
    *in_loops(
        "never_draws",
        "the top action is always taken",
        "The policy returns probabilities. The action should be a random draw from them.",
        q_learning=LIKELIEST,
        sarsa=LIKELIEST_OF_VALUES,
        expected_sarsa=LIKELIEST_OF_VALUES,
        double_q_learning=LIKELIEST,
        monte_carlo={"rng.choice(len(chances), p=chances)": "np.argmax(q.predict(state))"},
    ),
    *in_loops(
        "drawn_action_as_target",
        "the target uses an action drawn from the policy, as SARSA's does",
        "Look again at the table of targets in the handout. This method's needs no draw.",
        q_learning={
            "q.predict(next_state), terminated": "[rng.choice(ahead := q.predict(next_state), "
            "p=policy(ahead))], terminated"
        },
        expected_sarsa={EXPECTATION: "next_values[rng.choice(len(values), p=policy(next_values))]"},
        restyled={"q_learning": {"early": {"max(q.predict(s2))": "q.predict(s2)[a2]"}}},
    ),
    *in_loops(
        "drawn_action_as_target",
        "the action in the target is not the one that is then taken",
        "How many times do you draw an action for each state?",
        sarsa={"= next_state, next_action": "= next_state, draw(q.predict(next_state))"},
        restyled={"sarsa": {"loops": {"a = a2": "a = pick(policy(q.predict(s)))"}}},
    ),
    *in_loops(
        "action_not_advanced",
        "the first action is repeated for the whole episode",
        "You draw the next action and use it in the target. What should the next step play?",
        sarsa={"state, action = next_state, next_action": "state = next_state"},
    ),
    *in_loops(
        "same_action_in_target",
        "the next state is valued by the action just taken",
        "A SARSA update involves two actions. Which of them is taken in the next state?",
        sarsa={"next_values[next_action]": "next_values[action]"},
    ),
    *in_loops(
        "next_action_from_old_state",
        "the next action is drawn for the state that was just left",
        "In which state will that action be taken?",
        sarsa={"draw(next_values)": "draw(q.predict(state))"},
    ),
    *in_loops(
        "maximum_as_target",
        "the target uses the best next action, as Q-learning's does",
        "This method learns the values of the policy that it follows, slips included.",
        sarsa={"next_values[next_action]": MAXIMUM},
        expected_sarsa={EXPECTATION: MAXIMUM},
        restyled={"sarsa": {"late": {"values[a]": "values.max()"}}},
    ),
    *in_loops(
        "uniform_mean",
        "every next action is given the same weight",
        "The agent takes some actions more often than others.",
        expected_sarsa={EXPECTATION: "np.mean(next_values)"},
    ),
    *in_loops(
        "weighted_then_averaged",
        "the weighted values are also divided by the number of actions",
        "The probabilities already add up to 1.",
        expected_sarsa={EXPECTATION: "np.mean(policy(next_values) * next_values)"},
    ),
    *in_loops(
        "wrong_state_weights",
        "the next state's values are weighted by this state's probabilities",
        "In which state will the next action be chosen?",
        expected_sarsa={"policy(next_values)": "policy(values)"},
    ),
    *in_loops(
        "one_table_does_both",
        "one approximator both chooses and values the next action",
        "Then its noise picks the winner and inflates it too. What is the second one for?",
        double_q_learning={"other.predict(next_state)": "own.predict(next_state)"},
        restyled={"double_q_learning": {"early": {"both[1 - i,": "both[i,"}}},
    ),
    *in_loops(
        "roles_swapped",
        "the two approximators have each other's roles",
        "The one that is being updated chooses the action.",
        double_q_learning={"own_values, other_values, term": "other_values, own_values, term"},
    ),
    *in_loops(
        "roles_never_change",
        "the first approximator chooses, whichever is updated",
        "When the coin picks the second, the two change places in the target too.",
        double_q_learning={"own.predict(": "first.predict(", "other.predict(": "second.predict("},
    ),
    *in_loops(
        "both_updated",
        "both approximators learn from every step",
        "They would then share their noise. Each step should teach just one.",
        double_q_learning={"own.update(": "other.update(state, action, target); own.update("},
    ),
    *in_loops(
        "no_coin",
        "the approximator to update is not picked by a fresh coin",
        "Toss once for each step.",
        double_q_learning={"rng.random() < 0.5": "rng.integers(1) == 0"},
    ),
    *in_loops(
        "acts_on_other_values",
        "the policy is not given the mean of the two predictions",
        "One alone wastes half the experience, and their sum halves softmax's temperature.",
        double_q_learning={") / 2)": "))"},
    ),
    *in_loops(
        "every_visit",
        "every visit makes an update",
        "A state and action that come up twice in an episode are updated once.",
        monte_carlo={
            "for pair, target in first_visit_returns(states, actions, rewards, gamma).items()": (
                "for t, pair in enumerate(zip(states, actions))"
            ),
            "*pair, target": "*pair, np.polyval(rewards[t:][::-1], gamma)",
        },
    ),
    *in_loops(
        "episodes_pile_up",
        "earlier episodes are kept, and learned from again",
        "When are your lists emptied?",
        monte_carlo={
            "        states, actions, rewards = [], [], []\n": "",
            "    for _ in": "    states, actions, rewards = [], [], []\n    for _ in",
        },
    ),
    *in_loops(
        "cut_episodes_dropped",
        "an episode that ends at a time limit is not learned from",
        "It still has returns: those of the rewards seen so far.",
        monte_carlo={"q.update(": "terminated and q.update("},
    ),
    *in_loops(
        "not_centred",
        "the mean is not taken off the reward",
        "Centred Q-learning learns from how much better than usual each reward was.",
        centred_q_learning={"- mean + gamma": "+ gamma"},
    ),
    *in_loops(
        "terminal_not_centred",
        "a terminal state is worth 0, although all other values are centred",
        "Ending would then look better or worse than it is. See the docstring for its value.",
        centred_q_learning={"-mean / (1 - gamma) if": "0.0 if"},
    ),
    *in_loops(
        "terminal_not_discounted",
        "the terminal state's value is not discounted",
        "It lies one step ahead, like any other next state. Try the handout's example.",
        centred_q_learning={"gamma * future": "(1 if terminated else gamma) * future"},
    ),
    *in_loops(
        "mean_restarts",
        "the mean reward starts again in each episode",
        "It is the mean over the whole call.",
        centred_q_learning={"done = False": "done, mean, steps = False, 0.0, 0"},
    ),
    *in_loops(
        "mean_lags",
        "the mean leaves out the newest reward",
        "Bring it up to date before you use it.",
        centred_q_learning={"steps += 1": "steps += 1; old = mean", "- mean + g": "- old + g"},
    ),
    *in_loops(
        "bootstraps_from_exploration",
        "the target uses the action that the bonus would choose",
        "The bonus is for acting. Q-learning's target is about the best action without it.",
        centred_q_learning={
            "np.max(q.predict(next_state))": "(ahead := q.predict(next_state))"
            "[bonus_action(ahead, error.predict(next_state), temperature)]"
        },
    ),
    *in_loops(
        "error_not_squared",
        "the error is not squared",
        "The bonus takes a square root of what the second approximator learns.",
        centred_q_learning={ERROR: "abs(target - values[action])"},
    ),
    *in_loops(
        "error_after_update",
        "the error is measured after the update",
        "By then the prediction has moved towards the target, and looks better than it was.",
        centred_q_learning={
            f"error.update(state, action, {ERROR})": "pass",
            "state = next_state": "error.update(state, action, "
            "(target - q.predict(state)[action]) ** 2); state = next_state",
        },
    ),
]
