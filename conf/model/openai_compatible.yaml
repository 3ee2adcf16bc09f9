# vLLM, Ollama, llama.cpp or a hosted service. Give its prices to get costs and a budget.
provider: openai
id: ???
base_url: ???
concurrency: 4
max_tokens: 4096
image:
  # Unknown: set it if the server shrinks images.
  max_tokens: null
