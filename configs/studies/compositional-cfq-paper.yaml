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
  split:
    key: data.path
    values: {cfq-mcd1: cfq/mcd1}
