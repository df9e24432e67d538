"""One race, step by step. Start reading at pipeline.py."""
