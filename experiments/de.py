"""Run or resume a session of the dynamic experiment."""

from experiments.commands import session_command
from stimuli.command import run

if __name__ == "__main__":
    run(session_command("de", __doc__))
