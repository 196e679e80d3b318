"""What an encoder is fed: data scaled by its training part alone."""
