"""Runs inside a host: evaluates the expressions that a test leaves in the mailbox."""

import json
import os
import traceback
from pathlib import Path

MAILBOX = Path(os.environ["SOFTSHADOW_TEST_MAILBOX"])


def answer(namespace):
    question = MAILBOX / "question"
    if not question.exists():
        return
    expression = question.read_text()
    question.unlink()
    try:
        reply = json.dumps({"value": eval(expression, namespace)})
    except Exception:
        reply = json.dumps({"error": traceback.format_exc()})
    (MAILBOX / "partial").write_text(reply)
    (MAILBOX / "partial").replace(MAILBOX / "answer")
