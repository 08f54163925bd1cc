"""Small sacct files, and a policy for them: a core costs 1 an hour and a GPU 10."""

POLICY = """\
version: 1
site: Testbed
timezone: Europe/Berlin
billing:
  unit: SU
  cards:
    - prices:
        - match: {partition: cpu}
          per_hour: {cpu: 1}
        - match: {partition: gpu}
          per_hour: {gpu: 10, gpu:slice: 1/7}
        - match: {partition: cloud}
          unit: EUR
          per_hour: {cpu: 0.05}
"""

ROW = {
    "JobID": "1",
    "User": "alice",
    "Account": "physics",
    "Partition": "cpu",
    "State": "COMPLETED",
    "Start": "2025-01-15T10:00:00",
    "End": "2025-01-15T11:00:00",
    "Elapsed": "01:00:00",
    "AllocTRES": "cpu=1",
}


def sacct_text(*rows):
    """Each row gives what differs from ROW. Job ids count up unless given."""
    usual = {**ROW, "JobName": "train"} if any("JobName" in row for row in rows) else ROW
    filled = [{**usual, "JobID": str(number), **row} for number, row in enumerate(rows, 1)]
    return "".join("|".join(cells) + "\n" for cells in [filled[0].keys(), *(row.values() for row in filled)])


def import_rows(here, *rows, policy=POLICY, options=""):
    here.write("prices.yaml", policy)
    here.write("sacct.txt", sacct_text(*rows))
    options += " --trust-text" if any("JobName" in row for row in rows) else ""
    return here.json(f"import --policy prices.yaml --ledger l.db {options} sacct.txt")


def totals(here, by="account", options=""):
    rows = here.json(f"report --ledger l.db --by {by} {options}")["rows"]
    return {" ".join(row[key] for key in by.split(",")): row["exact"] for row in rows}
