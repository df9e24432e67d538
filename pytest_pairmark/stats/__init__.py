"""What many races show together. Start at standings.py, decision.py or gate.py."""
