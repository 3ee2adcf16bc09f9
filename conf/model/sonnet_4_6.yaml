# Prices are US dollars per million tokens, as of December 2026.
provider: anthropic
id: claude-sonnet-4-6
max_tokens: 8192
min_cached_tokens: 2048
prices:
  ids: [claude-sonnet-4-6]
  input: 3
  output: 15
  cache_write: 3.75
  cache_read: 0.3
image:
  max_edge: 1568
  max_tokens: 1568
