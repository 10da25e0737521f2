model:
  class_path: Seq2Seq
  init_args:
    learning_rate: 0.01
    network:
      class_path: AdditiveAttentionNetwork
      init_args: {predict_from_word: false}
data:
  class_path: PairDataModule
trainer:
  max_epochs: -1
  max_steps: 1400
