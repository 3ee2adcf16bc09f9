enabled: false
model:
  provider: local
  id: none
