# Prices are US dollars per million tokens, as of December 2026.
# The cache prices and minimum are carried over from Sonnet 5.5, and are not confirmed.
provider: anthropic
id: claude-sonnet-5-6
# Thinking counts toward it.
max_tokens: 16384
max_tokens_limit: 128000
thinks: true
chars_per_token: 2.8
min_cached_tokens: 512
prices:
  ids: [claude-sonnet-5-6]
  input: 2
  output: 10
  cache_write: 2.5
  cache_read: 0.1
image:
  max_edge: 2576
  max_tokens: 4784
  max_count: 600
