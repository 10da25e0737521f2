model:
  class_path: Seq2Seq
  init_args:
    learning_rate: 0.01
    network:
      class_path: EquivariantNetwork
      init_args: {cycle: [[walk, I_WALK], [look, I_LOOK], [run, I_RUN], [jump, I_JUMP]]}
data:
  class_path: PairDataModule
trainer:
  max_epochs: -1
  max_steps: 1500
