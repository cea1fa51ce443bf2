rng = np.random.default_rng(0)


def gae(rollout, values, next_values, gamma, lam):
    returns = np.zeros(len(values))
    for t in reversed(range(len(values))):
        future = 0.0 if rollout.terminated[t] else float(next_values[t])
        if t + 1 < len(values) and not (rollout.terminated[t] or rollout.truncated[t]):
            future += lam * (returns[t + 1] - float(values[t + 1]))
        returns[t] = float(rollout.rewards[t]) + gamma * future
    return torch.tensor(returns) - values, torch.tensor(returns)


def update(policy, critic, optimizer, batch, settings):
    parameters = optimizer.param_groups[0]["params"]
    for epoch in range(settings.epochs):
        for rows in rng.permutation(len(batch.returns)).reshape(-1, settings.minibatch_size):
            loss = ppo_loss(policy, critic, Batch._make(x[rows] for x in batch), settings)
            grads = torch.autograd.grad(loss, parameters)
            norm = np.sqrt(sum(float((g**2).sum()) for g in grads))
            for p, g in zip(parameters, grads):
                p.grad = g * min(1.0, settings.max_grad_norm / norm)
            optimizer.step()
