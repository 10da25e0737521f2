extends: compositional
description: the same at the published sizes, with five sizes of T5; it needs GPUs
seeds: 5
grid:
  system:
    key: config
    values:
      lstm: system/lstm
      lstm-attention: system/lstm-attention
      gru: system/gru
      gru-dep: system/gru-dep
      cnn: system/cnn
      transformer: system/transformer
      universal-transformer: system/universal-transformer
      syntactic-attention: system/syntactic-attention
      cgps: system/cgps
      geca: system/geca
      t5-small-untrained: system/t5
      t5-small: system/t5
      t5-base: system/t5
      t5-large: system/t5
      t5-3b: system/t5
      t5-11b: system/t5
cases:
  - when: {system: lstm}
    set: &lstm
      model.network.bidirectional: false
      model.network.embedding_width: 200
      model.network.hidden_width: 200
      model.network.layers: 2
      model.network.dropout: 0.5
      model.decoder_width: 200
      model.decoder_layers: 2
      model.decoder_dropout: 0.5
      model.learning_rate: 0.001
      data.batch_size: 1
      trainer.max_steps: 100000
  - when: {system: lstm-attention}
    set:
      <<: *lstm
      model.network.embedding_width: 512
      model.network.hidden_width: 512
      model.network.dropout: 0.4
      model.decoder_width: 512
      model.decoder_dropout: 0.4
      data.batch_size: 64
      trainer.max_steps: 35000
  - when: {system: gru}
    set: &gru
      model.network.embedding_width: 64
      model.network.hidden_width: 256
      model.network.dropout: 0.2
      model.learning_rate: 0.001
      data.batch_size: 32
      trainer.max_steps: 25000
  - when: {system: gru-dep}
    set: *gru
  - when: {system: cnn}
    set:
      model.network.hidden_width: 512
      model.network.layers: 6
      model.network.dropout: 0.25
      model.learning_rate: 0.0003
      data.batch_size: 2
      trainer.max_steps: 50000
  - when: {system: transformer}
    set: &transformer
      model.network.hidden_width: 128
      model.network.feedforward_width: 2048
      model.network.heads: 16
      model.network.dropout: 0.1
      model.label_smoothing: 0.1
      model.learning_rate: 0.001
      data.batch_size: 128
      trainer.max_steps: 35000
  - when: {system: universal-transformer}
    set:
      <<: *transformer
      model.network.hidden_width: 256
      model.network.feedforward_width: 512
      model.network.heads: 4
      model.network.layers: 4
      data.batch_size: 64
  - when: {system: syntactic-attention}
    set:
      model.network.meaning_width: 120
      model.network.syntax_width: 100
      model.network.hidden_width: 200
      model.learning_rate: 0.001
      data.batch_size: 1
      trainer.max_steps: 200000
  - when: {system: cgps}
    set: {model.learning_rate: 0.01, data.batch_size: 4096, trainer.max_steps: 5000}
  - when: {system: geca}
    set:
      model.network.embedding_width: 64
      model.network.hidden_width: 512
      model.network.outer_dropout: 0.5
      model.decoder_width: 512
      model.decoder_dropout: 0.5
      model.learning_rate: 0.001
      trainer.gradient_clip_val: 1.0
      trainer.max_steps: 4800
  - when: {system: t5-small}
    set: &t5 {model.network.dropout: 0.1, model.beam_width: 4, data.batch_size: 128, trainer.max_steps: 262144}
  - when: {system: t5-small-untrained}
    set: {<<: *t5, model.network.pretrained: false}
  - when: {system: t5-base}
    set: {<<: *t5, model.network.name: google-t5/t5-base}
  - when: {system: t5-large}
    set: {<<: *t5, model.network.name: google-t5/t5-large}
  - when: {system: t5-3b}
    set: {<<: *t5, model.network.name: google-t5/t5-3b}
  - when: {system: t5-11b}
    set: {<<: *t5, model.network.name: google-t5/t5-11b}
