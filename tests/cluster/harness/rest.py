"""slurmrestd, which a user starts for one request on its standard input."""

import json

from minislurm import run

# It takes the owner of the pipe for the user, so the user's own shell makes that.
_SLURMRESTD = ["sh", "-c", "cat | slurmrestd -a rest_auth/local -s slurmctld"]


def _newest_version():
    listed = run("slurmrestd", "-d", "list", user="nobody")
    return max(word for word in (listed.stdout + listed.stderr).split() if "v0.0." in word).split("/")[-1]


def submit_by_rest(user, **job):
    """The answer's JSON."""
    job = {"script": "#!/bin/sh\ntrue", "environment": ["PATH=/bin"], "current_working_directory": "/tmp", **job}
    body = json.dumps({"job": job})
    head = [
        f"POST /slurm/{_newest_version()}/job/submit HTTP/1.1",
        "Content-Type: application/json",
        f"Content-Length: {len(body)}",
        "Connection: close",
    ]
    result = run(*_SLURMRESTD, user=user, stdin="\r\n".join([*head, "", body]), check=False)
    assert "{" in result.stdout, str(result)
    # For a held job, a second document follows.
    return json.JSONDecoder().raw_decode(result.stdout, result.stdout.index("{"))[0]
