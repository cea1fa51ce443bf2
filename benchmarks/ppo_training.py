"""The reference PPO beside Stable-Baselines3, on seeds that `rlgrade run` does not use.

pip install stable-baselines3==2.9.2
python benchmarks/ppo_training.py CartPole-v1 --seeds 10
python benchmarks/ppo_training.py Pendulum-v1 --seeds 5
"""

import time
from pathlib import Path
from types import SimpleNamespace

import click
import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from rlgrade.course.modules import import_file

ROOT = Path(__file__).parents[1]
SOLVED = {"CartPole-v1": 475, "Pendulum-v1": -250}

experiment = import_file(ROOT / "assignments/ppo/experiment.py")
reference = import_file(ROOT / "solutions/ppo/ppo.py")


def peer(task, settings, seed):
    """Its defaults give the same networks, initialisation and Adam as the experiment's."""
    return PPO(
        "MlpPolicy",
        gym.make(task, disable_env_checker=True),
        learning_rate=experiment.LEARNING_RATE,
        n_steps=settings.rollout_steps,
        batch_size=settings.minibatch_size,
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.lam,
        clip_range=settings.clip,
        ent_coef=settings.entropy_weight,
        vf_coef=settings.value_weight,
        max_grad_norm=settings.max_grad_norm,
        seed=seed,
        device="cpu",
    )


def networks_of(model):
    parts = model.policy
    actor = torch.nn.Sequential(parts.mlp_extractor.policy_net, parts.action_net)
    return actor, torch.nn.Sequential(parts.mlp_extractor.value_net, parts.value_net)


def agreement(task, seed):
    """The largest differences, on a rollout that the peer collected with its own networks."""
    settings = experiment.SETTINGS[task]._replace(epochs=1, entropy_weight=0.01)
    settings = settings._replace(minibatch_size=settings.rollout_steps)
    model = peer(task, settings, seed)
    # A short limit, so that CartPole's episodes end in both ways.
    limited = gym.wrappers.TimeLimit(gym.make(task), 25)
    steps = []
    model.set_env(limited)
    model.set_logger(Logger(None, []))

    def note(found, _):
        (info,), (done,) = found["infos"], found["dones"]
        following = info["terminal_observation"] if done else found["new_obs"][0]
        cut_short = info["TimeLimit.truncated"]
        steps.append((found["rewards"][0], following, done and not cut_short, cut_short))
        return True

    model.train = lambda: None
    model.learn(settings.rollout_steps, note)
    buffer = model.rollout_buffer
    observations, actions, old_log_probs, advantages, returns = (
        torch.tensor(getattr(buffer, name)[:, 0])
        for name in ("observations", "actions", "log_probs", "advantages", "returns")
    )
    actor, critic = networks_of(model)
    if task == "CartPole-v1":
        policy, actions = reference.CategoricalPolicy(actor), actions[:, 0].long()
    else:
        policy = reference.GaussianPolicy(actor, 1)
        policy.log_std = model.policy.log_std
    columns = (torch.tensor(np.array(column)) for column in zip(*steps, strict=True))
    rollout = reference.Rollout(observations, actions, *columns)
    with torch.no_grad():
        values = critic(observations)[:, 0], critic(rollout.next_observations)[:, 0]
        ours = reference.gae(rollout, *values, settings.gamma, settings.lam)
        # Away from the policy that played, so that some ratios are clipped.
        for weight in policy.parameters():
            weight += 0.3 * torch.randn_like(weight)
    batch = reference.Batch(observations, actions, old_log_probs, *ours)
    loss = reference.ppo_loss(policy, critic, batch, settings)
    weights = list(model.policy.parameters())
    gradient = torch.cat([each.ravel() for each in torch.autograd.grad(loss, weights)])
    model.max_grad_norm = float("inf")
    PPO.train(model)
    logged = SimpleNamespace(**{k[6:]: v for k, v in model.logger.name_to_value.items()})
    theirs = torch.cat([each.grad.ravel() for each in weights])
    click.echo(
        f"{rollout.terminated.sum()} terminations, {rollout.truncated.sum()} truncations, "
        f"{logged.clip_fraction:.0%} of ratios clipped. Largest differences: "
        f"advantages {(ours[0] - advantages).abs().max():.1e}, "
        f"returns {(ours[1] - returns).abs().max():.1e}, "
        f"loss {abs(loss.item() - logged.loss):.1e} of {logged.loss:.4g}, "
        f"gradient {(gradient - theirs).abs().max():.1e}"
    )


def train_ours(task, settings, seed):
    return experiment.train_one(reference, task, settings, seed).policy.network


def train_peer(task, settings, seed):
    model = peer(task, settings, seed).learn(settings.iterations * settings.rollout_steps)
    return networks_of(model)[0]


@click.command(help=__doc__)
@click.argument("task", type=click.Choice(list(SOLVED)))
@click.option("--seeds", type=click.IntRange(1), default=5, show_default=True)
@click.option("--first", type=click.IntRange(0), default=2000, show_default=True)
@click.option("--peer-seeds", type=click.IntRange(0), help="Train the peer on only this many.")
def main(task, seeds, first, peer_seeds):
    torch.set_num_threads(1)
    agreement(task, first)  # This also pays for PyTorch's late imports, before any timing.
    trainers = {"ours": train_ours, "Stable-Baselines3": train_peer}
    scores, seconds = ({name: [] for name in trainers} for _ in range(2))
    for seed in range(first, first + seeds):
        for name, trainer in trainers.items():
            if trainer is train_peer and len(scores[name]) == peer_seeds:
                continue
            started = time.process_time()
            network = trainer(task, experiment.SETTINGS[task], seed)
            seconds[name].append(time.process_time() - started)
            scores[name].append(experiment.final_score(task, network, seed))
            click.echo(
                f"seed {seed}, {name}: {scores[name][-1]:.0f}, {seconds[name][-1]:.1f} CPU s"
            )
    for name, each in scores.items():
        solved = sum(score >= SOLVED[task] for score in each)
        click.echo(f"{name}: {solved} of {len(each)} reach {SOLVED[task]}")
    if theirs := seconds["Stable-Baselines3"]:
        click.echo(f"{sum(theirs) / sum(seconds['ours'][: len(theirs)]):.2f} times as fast")


if __name__ == "__main__":
    main()
