"""LLM providers behind one interface, with their limits, prices, cache and budget."""
