"""What examinees see."""
