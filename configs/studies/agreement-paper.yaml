extends: agreement
description: the same with the published sizes and schedules; meant for a GPU
seeds: 5
base:
  data.train_size: 103360
  data.validation_size: 5168
  data.test_size: null
  model.schedule: plateau
cases:
  - when: {objective: classifier}
    set:
      model.learning_rate: 0.005
      model.patience: 2
      model.select_by: accuracy
      data.batch_size: 64
      trainer.max_epochs: 20
  - when: {objective: lm}
    set:
      model.network.embedding_width: 200
      model.network.hidden_width: 650
      model.network.layers: 2
      model.learning_rate: 0.001
      model.max_halvings: 6
      data.batch_size: 128
      trainer.max_epochs: 100
  - when: {cell: onlstm}
    set:
      model.network.cell_options: {chunk: 1}
  - when: {cell: decay, objective: classifier}
    set:
      model.network.cell_options: {activation: relu, bounded: false}
