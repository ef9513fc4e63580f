"""The matching tasks, dynamic (DE) and contrast (CE), which share one analysis."""
