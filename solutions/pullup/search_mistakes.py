"""Mistakes in `refit`, `cross_entropy_method` and `learn`."""

from functools import partial

import pullup_probes as probes

from rlgrade.mistakes import Mistake

fit = partial(Mistake, question="refit", probe=probes.fit, within=1e-4)
search = partial(Mistake, question="cross_entropy_method")
learn = partial(Mistake, question="learn")

NOISE = "rng.standard_normal((population, len(mean)))"

MISTAKES = [
    fit(
        "keeps_worst",
        title="the lowest scores are kept",
        hint="In which direction does your sort run?",
        edit={"[-elites:]": "[:elites]"},
        restyled={"loops": {"reverse=True": "reverse=False"}},
    ),
    fit(
        "fits_variance",
        title="the variance is returned in place of the standard deviation",
        hint="If every sample were doubled, your second result should only double.",
        edit={"best.std(": "best.var("},
        restyled={"stacked": {"np.sqrt(variance)": "variance"}},
    ),
    fit(
        "sample_std",
        title="the standard deviation divides by one less than the number of elites",
        hint="The maximum-likelihood fit has no such correction. What would one elite give?",
        edit={"best.std(axis=0)": "best.std(axis=0, ddof=1)"},
    ),
    fit(
        "spread_of_all",
        title="the standard deviation is that of the whole population",
        hint="The search narrows only if the spread, like the mean, comes from the elites.",
        edit={"best.std(": "samples.std("},
    ),
    fit(
        "no_floor",
        title="the standard deviation has no floor",
        hint="Which argument does your function never use?",
        edit={"np.maximum(best.std(axis=0), min_std)": "best.std(axis=0)"},
    ),
    fit(
        "floor_added",
        title="the floor is added to the standard deviation",
        hint="An entry that is already above the floor should stay as it is.",
        edit={"np.maximum(best.std(axis=0), min_std)": "best.std(axis=0) + min_std"},
        restyled={"single_precision": {"spread[spread < min_std] =": "spread +="}},
    ),
    fit(
        "floor_on_variance",
        title="the floor is applied to the variance",
        hint="When all the elites agree, your second result should be `min_std` itself.",
        edit={"np.maximum(best.std(axis=0), min_std)": "np.maximum(best.var(0), min_std) ** 0.5"},
    ),
    fit(
        "floor_as_ceiling",
        title="`min_std` is used as an upper limit",
        hint="To keep a number from falling below a floor, do you take the larger or the smaller?",
        edit={"np.maximum(": "np.minimum("},
        restyled={"loops": {"append(max(": "append(min("}},
    ),
    fit(
        "tied_sample_repeated",
        title="of samples with equal scores, one is kept several times",
        hint="Looking a sample up by its score always finds the same one. Rank the row numbers.",
        probe=probes.repeats_tied_sample,
        edit={"np.argsort(scores)[-elites:]": "[*map([*scores].index, sorted(scores)[-elites:])]"},
    ),
    fit(
        "keeps_all_ties",
        title="every sample that ties with the last elite is kept",
        hint="A threshold on the score can let in more samples than there are places.",
        probe=probes.fit_with_ties,
        edit={"np.argsort(scores)[-elites:]": "scores >= np.sort(scores)[-elites]"},
    ),
    search(
        "scores_one_at_a_time",
        title="`score` is called on one sample at a time",
        hint="It simulates the whole population at once, and needs all the rows together.",
        probe=probes.scores_one_at_a_time,
        edit={"= score(samples)": "= [score(row) for row in samples]"},
    ),
    search(
        "clipped_samples",
        title="the samples are clipped",
        hint="This search has no bounds. Score the draws just as the Gaussian gives them.",
        probe=probes.clips_samples,
        edit={NOISE: f"{NOISE}.clip(-2, 2)"},
        restyled={"stacked": {'"cholesky")': '"cholesky").clip(-1, 1)'}},
    ),
    search(
        "uniform_noise",
        title="the samples are not Gaussian",
        hint="Which distribution does the method that you call draw from?",
        probe=probes.has_no_tails,
        edit={NOISE: "rng.uniform(-1.73, 1.73, (population, len(mean)))"},
    ),
    search(
        "std_squared",
        title="the noise is scaled by the variance",
        hint="Measure the standard deviation of one column of your samples.",
        probe=probes.first_spread_is(16.0),
        edit={"std * rng": "std**2 * rng"},
    ),
    search(
        "std_as_variance",
        title="the standard deviation is used as a variance",
        hint="The diagonal of a covariance matrix holds variances.",
        probe=probes.first_spread_is(2.0),
        edit={"std * rng": "np.sqrt(std) * rng"},
        restyled={"stacked": {"np.square(sigma)": "sigma"}},
    ),
    search(
        "shared_noise",
        title="all entries of a sample share one random number",
        hint="Then the search can move along one line only. What shape is your noise?",
        probe=probes.shares_noise,
        edit={NOISE: "rng.standard_normal((population, 1))"},
    ),
    search(
        "reused_noise",
        title="every generation uses the same noise",
        hint="Draw inside the loop, and do not make or seed a generator there.",
        probe=probes.reuses_noise,
        edit={
            "    for generation in": f"    noise = {NOISE}\n    for generation in",
            f"* {NOISE}": "* noise",
        },
        restyled={"single_precision": {"noise[g]": "noise[0]"}},
    ),
    search(
        "planted_sample",
        title="the mean, or an earlier sample, is put into the population",
        hint="Some variants do that. Here every sample of every generation is a new draw.",
        probe=probes.plants_samples,
        edit={"history[generation] =": "samples[0] = mean\n        history[generation] ="},
        restyled={
            "stacked": {
                "        log.append(": "        X[0] = best if log else X[0]\n        log.append(",
                "mu, sigma = refit": "best = X[log[-1].argmax()]\n        mu, sigma = refit",
            }
        },
    ),
    search(
        "never_narrows",
        title="the standard deviation never changes",
        hint="A refit returns two things.",
        probe=probes.second_generation,
        edit={"mean, std = refit": "mean, _ = refit"},
        restyled={"loops": {"mu, sigma = refit": "mu, _ = refit"}},
    ),
    search(
        "never_moves",
        title="every generation is drawn from the first Gaussian",
        hint="Does the result of a refit reach the next round of the loop?",
        probe=probes.second_generation,
        edit={"mean, std = refit": "final, _ = refit", "return mean,": "return final,"},
    ),
    search(
        "floor_not_passed",
        title="the search narrows below `min_std`",
        hint="Which argument of the search never reaches the refit?",
        probe=probes.ignores_floor,
        edit={"elites, min_std)": "elites, 1e-3)"},
        restyled={"self_contained": {"std(0), min_std)": "std(0), 1e-6)"}},
    ),
    search(
        "floor_at_the_start",
        title="the first Gaussian is widened to `min_std`",
        hint="The floor belongs to the refit. The caller chooses the first spread.",
        probe=probes.floors_first_spread,
        edit={"std * rng": "np.maximum(std, min_std) * rng"},
        restyled={"loops": {"mu[d], sigma[d]": "mu[d], max(sigma[d], min_std)"}},
    ),
    search(
        "returns_best_sample",
        title="a sample is returned in place of the mean",
        hint="The best score may be luck. The answer is the centre of the last Gaussian.",
        probe=probes.returns_a_sample,
        edit={"return mean,": "return samples[history[-1].argmax()],"},
    ),
    search(
        "ignores_generator",
        title="the draws do not come from `rng`",
        hint="One seed should always give the same search, and another seed a different one.",
        probe=probes.ignores_generator,
        edit={"rng.standard_normal(": "np.random.standard_normal("},
        restyled={
            "stacked": {"    while len": "    rng = np.random.default_rng(1)\n    while len"}
        },
    ),
    learn(
        "stored_policy",
        title="no episode is played in `envs`",
        hint="The policy must be learned in the environments that are passed in.",
        probe=probes.plays_no_episode,
        edit={
            "    centre, spread =": (
                "    pose = np.kron([3.0, 3, 0, 0], [0, 0, 0, 1])\n"
                "    return pose, np.zeros((generations, envs.num_envs))\n"
                "    centre, spread ="
            )
        },
    ),
    learn(
        "discounted_score",
        title="policies are scored by a discounted return",
        hint="Here a late reward is worth as much as an early one.",
        probe=probes.discounts,
        edit={"gamma=1.0": "gamma=0.99"},
        restyled={"keywords": {"thetas), 1)": "thetas), 0.9)"}},
    ),
    learn(
        "negated_score",
        title="the score is the negative of the return",
        hint="This search looks for high scores, unlike an optimiser that minimises a loss.",
        probe=probes.negates_returns,
        edit={"return rollout_returns(": "return -rollout_returns("},
    ),
    learn(
        "one_policy_for_all",
        title="every environment plays the same policy",
        hint="Then the scores say nothing about the samples. Each row needs its own gymnast.",
        probe=probes.plays_one_policy,
        edit={"act(candidates, seen)": "act(candidates[[0] * len(seen)], seen)"},
    ),
    learn(
        "starts_at_the_floor",
        title="the search starts with the smallest standard deviation",
        hint="Two of the constants are standard deviations. Which is for the start?",
        probe=probes.starts_at_the_floor,
        edit={"PARAMETER_COUNT, START_STD)": "PARAMETER_COUNT, MIN_STD)"},
    ),
    learn(
        "starts_off_centre",
        title="the search does not start from a mean of 0",
        hint="The search makes its own random draws. Its first mean is fixed.",
        probe=probes.starts_off_centre,
        edit={"np.zeros(PARAMETER_COUNT)": "rng.normal(size=PARAMETER_COUNT)"},
    ),
    learn(
        "other_elites",
        title="the number of elites is not ELITES",
        hint="It is a fixed count, whatever the size of the population.",
        probe=probes.keeps_other_elites,
        edit={"envs.num_envs, ELITES,": "envs.num_envs, max(2, envs.num_envs // 8),"},
    ),
]
