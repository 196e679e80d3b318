"""What every method is built from."""
