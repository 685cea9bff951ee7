"""Pictures, the player and the live controls."""
