model:
  class_path: MaskedLanguageModel
  init_args:
    tie_embeddings: true
    mask_rate: 0.25
    network:
      class_path: TransformerNetwork
      init_args: {bidirectional: true}
data:
  init_args: {batch_size: 64}
trainer:
  max_epochs: 4
