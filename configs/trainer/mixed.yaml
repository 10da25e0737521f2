# bfloat16 for training steps; validation and testing stay in float32. GPUs before Ampere need 16-mixed.
trainer:
  precision: bf16-mixed
