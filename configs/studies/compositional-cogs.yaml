extends: compositional
title: "Compositional generalization: COGS"
description: a small LSTM with attention on COGS, with and without GECA
base:
  model.network.embedding_width: 64
  model.decoder_width: 128
  data.batch_size: 32
  data.eval_batch_size: 256
  trainer.max_steps: 3000
grid:
  system:
    key: config
    values: {lstm-attention: system/lstm-attention, geca: system/geca}
  split:
    key: data.path
    values: {cogs: cogs}
