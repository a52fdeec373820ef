"""Job records: what was asked for, who holds it, how far it is and how it ended."""
