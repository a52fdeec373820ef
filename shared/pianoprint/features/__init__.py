"""What is counted and measured in a performance."""
