"""Reading trial files, and any other table, as people save them.

`read_trials(folder, ["de"])` gives the checked rows of one study and one source, with an account
of all that was left out. `read_table(path, columns)` reads any other CSV by the same rules.
"""

from analysis.trials.cells import Column
from analysis.trials.selection import Trials, read_trials
from analysis.trials.sheet import read_table

__all__ = ["Column", "Trials", "read_table", "read_trials"]
