def collect_rollout(env, policy, observation, steps):
    rows = []
    while len(rows) < steps:
        state = torch.tensor(observation)
        action = policy.sample(state.unsqueeze(0))[0]
        if isinstance(env.action_space, gym.spaces.Discrete):
            outcome = env.step(action.item())
        else:
            outcome = env.step(np.clip(action.numpy(), env.action_space.low, env.action_space.high))
        observation, reward, done, cut, info = outcome
        rows.append([state, action, *map(torch.tensor, (reward, observation, done, cut))])
        if done or cut:
            observation, info = env.reset()
    return Rollout(*map(torch.stack, zip(*rows))), observation


def ppo_loss(policy, critic, batch, settings):
    centred = batch.advantages - batch.advantages.mean()
    scaled = centred / (centred.pow(2).mean().sqrt() + 1e-8)
    log_probs, entropies = policy.evaluate(batch.observations, batch.actions)
    errors = critic(batch.observations).view(-1) - batch.returns
    extra = settings.value_weight * errors**2 - settings.entropy_weight * entropies
    return clipped_loss(log_probs, batch.old_log_probs, scaled, settings.clip) + extra.mean()
