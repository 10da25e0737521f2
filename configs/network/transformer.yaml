# Causal unless model.network.bidirectional is set. Give it after the objective's config.
model:
  init_args:
    learning_rate: 0.003
    network:
      class_path: TransformerNetwork
      init_args: {embedding_width: 128, hidden_width: 128}
