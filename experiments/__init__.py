"""Study configs, schedules, trial logs, and the PsychoPy tasks that use them."""
