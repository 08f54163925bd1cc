"""In any order of awards, amendments, transfers, runs, refunds and closes, the auditor explains every figure."""

import os
import random
from collections import Counter
from dataclasses import replace
from datetime import datetime, timezone
from fractions import Fraction

import pytest

from funds_auditor import NEVER, Award, Charge, Taken, month_start, position_of
from sacct_files import POLICY, import_rows

pytestmark = pytest.mark.both_databases
SEED = int(os.environ.get("TOLLGATE_SEED", 1))
HISTORIES = int(os.environ.get("TOLLGATE_HISTORIES", 6))
ACCOUNTS = ["law", "music", "physics"]
DAY, HOUR = 86400, 3600
PRICES = POLICY.replace("Europe/Berlin", "UTC").replace("gpu: 10,", "cpu: 1, gpu: 10,")
FIGURES = ("opening", "adjusted", "granted", "used", "lapsed", "uncovered", "rounding", "closing")


def written(moment):
    return "never" if moment == NEVER else datetime.fromtimestamp(moment, timezone.utc).isoformat()


class Office:
    """Does the same to the ledger and to the auditor's lists."""

    def __init__(self, here, seed):
        self.here, self.chance = here, random.Random(seed)
        self.now = month_start(2025, 2) + 1
        self.awards, self.transferred, self.takings, self.charges = {}, set(), [], []
        self.entries = 0
        self.closes, self.statements, self.seen = [], [], Counter()
        here.write("prices.yaml", PRICES)
        here.set_clock(self.now)
        self.run(month_start(2025, 1), ACCOUNTS[0])

    def position(self, account):
        return position_of(account, self.awards.values(), self.takings, self.charges, self.now)

    def balances(self):
        funded = {award.account for award in self.awards.values()}
        return {name: self.position(name).balance if name in funded else None for name in ACCOUNTS}

    def command(self, line, change):
        """What it shows of the balances is right, and it shows all that move."""
        before = self.balances()
        shown = self.here.json(f"{line} --ledger l.db --reason test")["balances"]
        change()
        after = self.balances()
        figures = {it["account"]: [it[key] and Fraction(it[key]) for key in ("before", "after")] for it in shown}
        assert figures == {name: [before[name], after[name]] for name in figures}, line
        assert figures.keys() >= {name for name in ACCOUNTS if before[name] != after[name]}, line

    def some_time(self, least, most):
        return (self.now // DAY + self.chance.randint(least, most)) * DAY

    def award(self):
        chance, self.entries = self.chance, self.entries + 1
        award = Award(self.entries, chance.choice(ACCOUNTS), chance.randint(0, 900), self.some_time(-40, 10))
        if chance.random() < 0.25:
            award = replace(award, monthly=True, start=month_start(2025, chance.randint(1, 4)))
        end = award.start + chance.randint(1, 120) * DAY if chance.random() < 0.85 else NEVER
        award = replace(award, end=end, partition=chance.choice(["", "", "", "gpu"]))
        options = f"--account {award.account} --amount {award.amount} --from {written(award.start)} --to {written(end)}"
        options += " --every month" * award.monthly + " --partition gpu" * bool(award.partition)
        self.command(f"grant {options}", lambda: self.awards.update({award.number: award}))

    def amend(self):
        if not self.awards:
            return
        old = self.chance.choice(list(self.awards.values()))
        new, options = replace(old, end=max(self.some_time(-30, 60), old.start + DAY)), ""
        if old.number not in self.transferred and self.chance.random() < 0.5:
            new = replace(old, amount=self.chance.randint(0, 1200))
            options = f"--amount {new.amount}"
        if new != old:
            self.entries += 1
            self.command(
                f"grant --amend {old.number} --to {written(new.end)} {options}",
                lambda: self.awards.update({old.number: new}),
            )

    def transfer(self):
        giver, taker = self.chance.sample(ACCOUNTS, 2)
        position = self.position(giver)
        if position.balance < 1:
            return
        amount = self.chance.randint(1, int(position.balance))

        def move(left=amount):
            for pot in position.pots:
                if (part := min(left, pot.left)) > 0:
                    self.entries += 2
                    self.takings.append(Taken(self.entries - 1, pot.award.number, pot.start, part, self.now))
                    self.awards[self.entries] = Award(
                        self.entries, taker, part, self.now, pot.end, False, pot.award.partition
                    )
                    self.transferred.add(self.entries)
                    left -= part

        self.command(f"transfer --account {giver} --to-account {taker} --amount {amount}", move)

    def run(self, start=None, account=None):
        chance, hours = self.chance, self.chance.randint(1, 90)
        start = start or max(self.now - hours * HOUR - chance.randrange(20 * DAY), month_start(2025, 1))
        cpus, job = chance.randint(1, 12), len(self.charges) + 1
        run = Charge(
            job,
            account or chance.choice(ACCOUNTS),
            chance.choice(["cpu", "gpu"]),
            start,
            start + hours * HOUR,
            cpus * hours,
        )
        self.charges.append(run)
        row = {"JobID": str(job), "Account": run.account, "Partition": run.partition, "AllocTRES": f"cpu={cpus}"}
        import_rows(self.here, {**row, "Start": str(start), "End": str(run.end), "Elapsed": ""}, policy=PRICES)

    def refund(self):
        run = self.chance.choice(self.charges)
        if owed := sum(it.amount for it in self.charges if it.job == run.job):
            amount = self.chance.randint(1, owed)
            self.command(
                f"refund --job {run.job} --amount {amount}", lambda: self.charges.append(replace(run, amount=-amount))
            )

    def statement(self, month):
        return (
            self.here.json(f"balance --ledger l.db --period 2025-{month:02} --account {ACCOUNTS[0]}")["rows"],
            self.here.json(f"balance --ledger l.db --period 2025-{month:02}")["rows"],
        )

    def close(self):
        month = len(self.closes) + 1
        if month_start(2025, month + 1) > self.now or month > 12:
            return
        self.here.run(f"close --ledger l.db 2025-{month:02}")
        charges = [it for it in self.charges if it.end < month_start(2025, month + 1)]
        self.closes.append((dict(self.awards), list(self.takings), charges))
        self.statements.append(self.statement(month))
        rows = {row["account"]: row for row in self.statements[-1][1]}
        for account in ACCOUNTS:
            expected = self.expected_figures(account, month)
            row = rows.get(account, {})
            if row.get("closing") is None:  # no grant was valid
                assert (
                    Fraction(row.get("used", 0)) == expected.pop("used")
                    and not expected["opening"]
                    and not expected["closing"]
                )
            else:
                assert {name: Fraction(row[name]) for name in FIGURES} == expected, (account, month)
                self.seen.update(name for name in FIGURES if expected[name])

    def expected_figures(self, account, month):
        awards, takings, charges = self.closes[-1]
        earlier_awards, earlier_takings, earlier_charges = self.closes[-2] if month > 1 else (awards, takings, [])
        begins, ends = month_start(2025, month) - 1, month_start(2025, month + 1) - 1
        stated = position_of(account, earlier_awards.values(), earlier_takings, earlier_charges, begins)
        amended = position_of(
            account, [awards[number] for number in earlier_awards], earlier_takings, earlier_charges, begins
        )
        closing = position_of(account, awards.values(), takings, charges, ends)
        used = sum(
            it.amount * sign
            for sign, some in ((1, charges), (-1, earlier_charges))
            for it in some
            if it.account == account
        )
        changes = [getattr(closing, name) - getattr(amended, name) for name in ("granted", "lapsed", "uncovered")]
        figures = stated.balance, amended.balance - stated.balance, changes[0], used, *changes[1:], 0, closing.balance
        return dict(zip(FIGURES, figures))

    def step(self):
        self.now += self.chance.randrange(1, 6 * DAY)
        self.here.set_clock(self.now)
        self.chance.choices(
            [self.award, self.amend, self.transfer, self.run, self.refund, self.close], [3, 3, 2, 5, 2, 4]
        )[0]()


@pytest.mark.parametrize("seed", range(SEED * 1000, SEED * 1000 + HISTORIES))
def test_no_funds_appear_or_vanish_and_each_statement_opens_where_the_last_closed(here, seed):
    office = Office(here, seed)
    for _ in range(70):
        office.step()
    assert [office.statement(month + 1) for month in range(len(office.closes))] == office.statements
    closings = {}
    for alone, rows in office.statements:
        assert alone == [row for row in rows if row["account"] == ACCOUNTS[0]]
        openings = {row["account"]: Fraction(row["opening"] or 0) for row in rows}
        assert {name: it for name, it in openings.items() if it} == {name: it for name, it in closings.items() if it}
        closings = {row["account"]: Fraction(row["closing"] or 0) for row in rows}
    assert len(office.closes) >= 3 and office.seen.keys() >= {"opening", "granted", "used", "closing"}
