extends: compositional
title: "Compositional generalization: COGS"
description: Transformers on COGS at the sizes of Csordás et al. 2021; it needs a GPU
seeds: 5
base:
  model.network.hidden_width: 512
  model.network.feedforward_width: 512
  model.network.layers: 2
  model.network.dropout: 0.1
  model.learning_rate: 0.0001
  data.batch_size: 128
  data.eval_batch_size: 256
  trainer.max_steps: 50000
grid:
  system:
    key: config
    values:
      transformer: system/transformer
      transformer-relative: system/transformer-relative
      universal-transformer: system/universal-transformer
  split:
    key: data.path
    values: {cogs: cogs}
