"""One race, a file for each step. Start at race.py."""
