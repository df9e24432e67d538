# A mined task measures the agents. That none of them solves it is a result, not a failure.
expect:
  solved: optional
# Agents must not find the solution in this checkout or on the network.
seal: auto
