extends: compositional
title: "Compositional generalization: CFQ"
description: a small LSTM with attention on CFQ's MCD1, with and without the intermediate representation
base:
  model.network.embedding_width: 64
  model.decoder_width: 128
  trainer.max_steps: 3000
grid:
  system:
    key: config
    values: {lstm-attention: system/lstm-attention, lstm-attention-intermediate: system/lstm-attention}
  split:
    key: data.path
    values: {cfq-mcd1: cfq/mcd1}
cases:
  - when: {system: lstm-attention-intermediate}
    set: {data.intermediate: true}
