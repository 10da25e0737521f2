extends: compositional-paper
title: "Compositional generalization: CFQ"
description: CFQ's MCD1 at the published sizes; --data takes another split of its archive; it needs GPUs
grid:
  system:
    key: config
    values:
      lstm-attention: system/lstm-attention
      transformer: system/transformer
      universal-transformer: system/universal-transformer
      cgps: system/cgps
      t5-small-untrained: system/t5
      t5-small: system/t5
      t5-base: system/t5
      t5-large: system/t5
      t5-3b: system/t5
      t5-11b: system/t5
      t5-11b-intermediate:
        model:
          class_path: Seq2Seq
          init_args:
            learning_rate: 0.0005
            beam_width: 4
            network: {class_path: T5Network, init_args: {name: google-t5/t5-11b}}
        data: {class_path: PairDataModule, init_args: {intermediate: true, batch_size: 128, eval_batch_size: 128}}
        trainer: {max_epochs: -1, max_steps: 262144, gradient_clip_val: 1.0}
  split:
    key: data.path
    values: {cfq-mcd1: cfq/mcd1}
