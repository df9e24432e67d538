"""What is fixed before anything is spent: inputs, bases and identities."""
