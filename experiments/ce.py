"""Run or resume a session of the contrast experiment."""

from experiments.commands import session_command
from stimuli.command import run

if __name__ == "__main__":
    run(session_command("ce", __doc__))
