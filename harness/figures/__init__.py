"""Finding figures with no model, and scoring them."""
