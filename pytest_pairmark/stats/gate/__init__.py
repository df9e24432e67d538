"""Whether an agent is worse than its baseline. Start at result.py."""
