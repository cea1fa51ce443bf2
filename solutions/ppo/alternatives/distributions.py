from torch.distributions import Categorical, Independent, Normal


class CategoricalPolicy(nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def sample(self, observations):
        return Categorical(logits=self.network(observations)).sample()

    def evaluate(self, observations, actions):
        pi = Categorical(logits=self.network(observations))
        return pi.log_prob(actions), pi.entropy()


class GaussianPolicy(nn.Module):
    def __init__(self, network, size):
        super().__init__()
        self.network, self.log_std = network, nn.Parameter(torch.zeros(size))

    def sample(self, observations):
        return Normal(self.network(observations), self.log_std.exp()).sample()

    def evaluate(self, observations, actions):
        pi = Independent(Normal(self.network(observations), self.log_std.exp()), 1)
        return pi.log_prob(actions), pi.entropy()
