# Prices are US dollars per million tokens, as of December 2026.
provider: anthropic
id: claude-haiku-4-5-20251001
max_tokens: 8192
min_cached_tokens: 4096
prices:
  ids: [claude-haiku-4-5-20251001, claude-haiku-4-5]
  input: 1
  output: 5
  cache_write: 1.25
  cache_read: 0.1
image:
  max_edge: 1568
  max_tokens: 1568
