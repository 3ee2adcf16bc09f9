# The judge is `model`. Each key is named, so that `qa.model.*` can differ from it.
model:
  provider: ${model.provider}
  id: ${model.id}
  base_url: ${model.base_url}
  api_key_env: ${model.api_key_env}
  concurrency: ${model.concurrency}
  max_tokens: ${model.max_tokens}
  max_tokens_limit: ${model.max_tokens_limit}
  effort: ${model.effort}
  thinking: ${model.thinking}
  thinking_budget: ${model.thinking_budget}
  thinks: ${model.thinks}
  structured_output: ${model.structured_output}
  batch: ${model.batch}
  poll_seconds: ${model.poll_seconds}
  timeout_seconds: ${model.timeout_seconds}
  max_attempts: ${model.max_attempts}
  min_cached_tokens: ${model.min_cached_tokens}
  chars_per_token: ${model.chars_per_token}
  prices:
    input: ${model.prices.input}
    output: ${model.prices.output}
    cache_write: ${model.prices.cache_write}
    cache_read: ${model.prices.cache_read}
    ids: ${model.prices.ids}
    long_prompt_tokens: ${model.prices.long_prompt_tokens}
    long_prompt_factor: ${model.prices.long_prompt_factor}
  image:
    max_edge: ${model.image.max_edge}
    max_tokens: ${model.image.max_tokens}
    patch: ${model.image.patch}
    max_count: ${model.image.max_count}
