from torch.distributions import Categorical, Independent, Normal


class CategoricalPolicy(CategoricalPolicy):
    def sample(self, observations):
        return Categorical(logits=self.network(observations)).sample()

    def evaluate(self, observations, actions):
        pi = Categorical(logits=self.network(observations))
        return pi.log_prob(actions), pi.entropy()


class GaussianPolicy(GaussianPolicy):
    def sample(self, observations):
        return Normal(self.network(observations), self.log_std.exp()).sample()

    def evaluate(self, observations, actions):
        pi = Independent(Normal(self.network(observations), self.log_std.exp()), 1)
        return pi.log_prob(actions), pi.entropy()
