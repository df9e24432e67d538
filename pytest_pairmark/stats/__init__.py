"""What many races show together: standings, rates, the baseline and the gate."""
