"""One race, step by step, and what the races of a run share. Start reading at worker.py."""
