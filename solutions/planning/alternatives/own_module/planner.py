from dataclasses import dataclass

import numpy as np


@dataclass
class Planner:
    R: np.ndarray
    T: np.ndarray
    gamma: float

    def look_ahead(self, V):
        return self.R + self.gamma * self.T @ V

    def converge(self, choose, tol):
        history = [np.full(len(self.R), np.inf), np.zeros(len(self.R))]
        while np.any(np.abs(history[-1] - history[-2]) >= tol):
            history.append(choose(self.look_ahead(history[-1])))
        return history[-1]
