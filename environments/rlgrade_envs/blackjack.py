"""The exact odds of Gymnasium's Blackjack-v1.

Cards come from an endless deck. The dealer sticks on 17 or more, and does not peek. A natural
(21 in two cards) wins unless the dealer has one too. A win pays 1, a draw 0 and a loss -1.

An observation is (player's total, dealer's card, usable ace), where a dealer's card of 1 is an
ace. It does not show whether a soft 21 is a natural, so the odds here follow hands instead.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

Observation = tuple[int, int, int]

STICK, HIT = 0, 1
CARD_ODDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
HARD_TOTALS = range(4, 22)
SOFT_TOTALS = range(12, 22)
OBSERVATIONS: tuple[Observation, ...] = (
    *product(HARD_TOTALS, CARD_ODDS, [0]),
    *product(SOFT_TOTALS, CARD_ODDS, [1]),
)

# The lowest total on which the optimal player sticks, against A, 2, 3, ... 10.
_STICK_FROM_HARD = (17, 13, 13, 12, 12, 12, 17, 17, 17, 17)
_STICK_FROM_SOFT = (19, 18, 18, 18, 18, 18, 18, 18, 19, 19)


class _Hand(NamedTuple):
    pips: int = 0  # every ace counted as 1
    has_ace: bool = False

    @property
    def soft(self) -> bool:
        return self.has_ace and self.pips <= 11

    @property
    def total(self) -> int:
        return self.pips + 10 * self.soft

    def plus(self, card: int) -> "_Hand":
        return _Hand(self.pips + card, self.has_ace or card == 1)


def optimal_action(observation: Observation) -> int:
    """Return the action of the best strategy."""
    total, showing, soft = observation
    stick_from = _STICK_FROM_SOFT if soft else _STICK_FROM_HARD
    return STICK if total >= stick_from[showing - 1] else HIT


def policy_value(policy: Callable[[Observation], int]) -> float:
    """Return the exact mean reward per game of `policy`, which gives STICK or HIT."""

    @cache
    def play(hand: _Hand, showing: int, natural: bool) -> float:
        if hand.total > 21:
            return -1.0
        observation = (hand.total, showing, int(hand.soft))
        action = policy(observation)
        if action == HIT:
            return sum(p * play(hand.plus(card), showing, False) for card, p in CARD_ODDS.items())
        if action != STICK:
            raise ValueError(f"at {observation} the policy gives {action!r}, not 0 or 1")
        if natural:
            dealer_natural = {1: CARD_ODDS[10], 10: CARD_ODDS[1]}.get(showing, 0.0)
            return 1.0 - dealer_natural
        return _showdown(hand.total, _Hand().plus(showing))

    value = 0.0
    for first, second, showing in product(CARD_ODDS, repeat=3):
        hand = _Hand().plus(first).plus(second)
        odds = CARD_ODDS[first] * CARD_ODDS[second] * CARD_ODDS[showing]
        value += odds * play(hand, showing, hand.total == 21)
    return value


@cache
def _showdown(total: int, dealer: _Hand) -> float:
    """Return the mean reward of sticking on `total` while the dealer plays on from `dealer`."""
    if dealer.total < 17:
        return sum(p * _showdown(total, dealer.plus(card)) for card, p in CARD_ODDS.items())
    if dealer.total > 21:
        return 1.0
    return float((total > dealer.total) - (total < dealer.total))
