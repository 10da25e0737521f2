extends: compositional-specialised
description: the same at the published sizes, as far as they are known; it needs GPUs
seeds: 5
cases:
  - {when: {system: meta-seq2seq, split: simple}, seeds: 0}
  - when: {system: evolved-transformer}
    set:
      model.network.hidden_width: 128
      model.network.encoder_cells: 3
      model.network.decoder_cells: 4
      model.network.heads: 8
      model.network.dropout: 0.1
      model.label_smoothing: 0.1
      model.learning_rate: 0.001
      data.batch_size: 128
      trainer.max_steps: 35000
  - when: {system: shuffle-exchange}
    set:
      model.network.hidden_width: 192
      model.network.blocks: 2
      model.learning_rate: 0.0009
      data.batch_size: 64
      trainer.max_steps: 20000
  - when: {system: equivariant}
    set: {model.network.channels: 64, model.learning_rate: 0.0001, data.batch_size: 1, trainer.max_steps: 200000}
  - when: {system: meta-seq2seq}
    set:
      model.network.hidden_width: 200
      model.network.layers: 2
      model.network.dropout: 0.5
      model.learning_rate: 0.001
      data.batch_size: 20
      trainer.max_steps: 10000
  - when: {system: synth}
    set:
      model.network.embedding_width: 200
      model.network.hidden_width: 200
      model.network.layers: 2
      model.network.dropout: 0.1
      model.decoder_width: 200
      model.decoder_layers: 2
      model.decoder_dropout: 0.1
      model.primitives: 8
      model.operators: 7
      model.support: 50
      model.searches: 1000
      model.learning_rate: 0.001
      data.batch_size: 128
      trainer.max_steps: 1000000
      trainer.val_check_interval: 50000
  - when: {system: lane}
    set:
      model.network.embedding_width: 128
      model.network.hidden_width: 128
      model.composer_width: 128
      model.decoder_width: 128
      model.learning_rate: 0.001
      data.batch_size: 4
      trainer.max_steps: 100000
      trainer.val_check_interval: 500
