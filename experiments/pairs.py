"""Run or resume a session of the pair-arrangement experiment."""

from experiments.commands import session_command
from stimuli.command import run

if __name__ == "__main__":
    run(session_command("pairs", __doc__))
