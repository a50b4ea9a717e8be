"""Run one session between a real client and a scripted API, inside a network namespace.

The job is read from stdin and the result is written to stdout, both as JSON. This directory is run
as a program, so that it starts without pytest.
"""

import json
import sys

import claude_session
import other_client_session

session = {"other": other_client_session, "claude": claude_session}[sys.argv[1]]
json.dump(session.run_session(json.load(sys.stdin)), sys.stdout)
