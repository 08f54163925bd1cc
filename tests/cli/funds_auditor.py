"""Follows every unit of funds, one run at a time, by docs/budgets.md. It shares no code with the product.

Times are seconds, amounts are whole numbers or fractions, and no account is below another.
"""

from dataclasses import dataclass, field
from datetime import datetime, timezone

NEVER = 2**62


def month_start(year, month):
    return int(datetime(year + (month - 1) // 12, (month - 1) % 12 + 1, 1, tzinfo=timezone.utc).timestamp())


@dataclass(frozen=True)
class Award:
    number: int
    account: str
    amount: int
    start: int
    end: int = NEVER
    monthly: bool = False
    partition: str = ""


@dataclass(frozen=True)
class Taken:
    """What a transfer took from the award's period that began at `period`."""

    number: int
    source: int
    period: int
    amount: int
    made: int


@dataclass(frozen=True)
class Charge:
    job: int
    account: str
    partition: str
    start: int
    end: int
    amount: int


@dataclass
class Pot:
    award: Award
    start: int
    end: int
    left: int
    debts: list = field(default_factory=list)


@dataclass
class Position:
    """All since the beginning. Funds are conserved: balance == granted - charged + uncovered - lapsed."""

    granted: int = 0
    uncovered: int = 0
    lapsed: int = 0
    pots: list = field(default_factory=list)

    @property
    def balance(self):
        return sum(pot.left for pot in self.pots)


def _pots_of(award, takings, at):
    starts = [award.start]
    while award.monthly and starts[-1] <= at:
        last = datetime.fromtimestamp(starts[-1], timezone.utc)
        starts.append(month_start(last.year, last.month + 1))
    spans = zip(starts, [*starts[1:], NEVER])
    pots = [
        Pot(award, start, min(end, award.end), award.amount)
        for start, end in spans
        if start <= at and start < award.end
    ]
    for taken in takings:
        if taken.source == award.number and taken.made <= at and pots:
            ([pot for pot in pots if pot.start <= taken.period] or pots[:1])[-1].left -= taken.amount
    return pots


def _pay(pots, partition, amount, may_owe):
    """Gives what stays unpaid."""
    payers = [pot for pot in pots if pot.award.partition in ("", partition)]
    for pot in payers:
        part = min(amount, max(pot.left, 0))
        pot.left -= part
        amount -= part
    if debtors := [pot for pot in payers if may_owe(pot)]:
        debtors[-1].left -= amount
        debtors[-1].debts.append((partition, amount))
        return 0
    return amount


def _end(position, moment):
    ending = [pot for pot in position.pots if pot.end == moment]
    for pot in ending:
        owed = max(-pot.left, 0)
        for partition, amount in [*reversed(pot.debts), ("", owed)]:
            part = min(amount, owed)
            owed -= part
            pot.left += part - _pay(position.pots, partition, part, lambda other: other.end > moment)
    position.lapsed += sum(pot.left for pot in ending)
    position.pots = [pot for pot in position.pots if pot.end != moment]


def position_of(account, awards, takings, charges, at):
    pots = [pot for award in awards if award.account == account for pot in _pots_of(award, takings, at)]
    position = Position(granted=sum(pot.left for pot in pots))
    costs = {}
    for charge in charges:
        if charge.account == account and charge.start <= at:
            key = (charge.start, charge.partition, charge.job)
            costs[key] = costs.get(key, 0) + charge.amount
    edges = {edge for award in awards if award.account == account for edge in (award.start, award.end)}
    edges = sorted({0, NEVER, *edges, *(edge for pot in pots for edge in (pot.start, pot.end))})
    for moment, following in zip(edges, edges[1:]):
        if moment > at:
            break
        _end(position, moment)
        position.pots += [pot for pot in pots if pot.start == moment]
        position.pots.sort(key=lambda pot: (pot.end, pot.award.number))
        # Between two changes of the awards, the runs in a partition that has none of its own are paid first.
        for (start, partition, _), amount in sorted(costs.items(), key=lambda it: it[0][1]):
            if moment <= start < following:
                position.uncovered += _pay(position.pots, partition, amount, lambda pot: True)
    assert position.balance == position.granted - sum(costs.values()) + position.uncovered - position.lapsed
    return position
