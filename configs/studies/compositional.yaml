title: "Compositional generalization: SCAN"
description: eleven systems on eleven splits of SCAN, on two CPU cores; --data takes any other split
analysis: compositional
seeded: [data.split_seed] # each seed holds out its own validation pairs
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
      transformer-relative: system/transformer-relative
      universal-transformer: system/universal-transformer
      syntactic-attention: system/syntactic-attention
      cgps: system/cgps
      geca: system/geca
  split:
    key: data.path
    values:
      simple: scan/simple
      add-jump: scan/add-jump
      add-turn-left: scan/add-turn-left
      jump-around-right: scan/jump-around-right
      around-right: scan/around-right
      opposite-right: scan/opposite-right
      right: scan/right
      length: scan/length
      mcd1: scan/mcd1
      mcd2: scan/mcd2
      mcd3: scan/mcd3
cases:
  - {when: {split: add-jump, system: lstm}, seeds: 3}
  - {when: {split: add-jump, system: syntactic-attention}, seeds: 3}
  - {when: {split: add-jump, system: cgps}, seeds: 3}
  - {when: {split: add-jump, system: geca}, seeds: 3}
