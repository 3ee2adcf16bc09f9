"""Which documents a run reads, and what is known to be true of them."""
