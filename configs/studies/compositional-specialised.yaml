extends: compositional
title: "Compositional generalization: specialised systems on SCAN"
description: six more systems of Furrer et al.'s table on three splits, on two CPU cores
grid:
  system:
    key: config
    values:
      evolved-transformer: system/evolved-transformer
      shuffle-exchange: system/shuffle-exchange
      equivariant: system/equivariant
      meta-seq2seq: system/meta-seq2seq
      synth: system/synth
      lane: system/lane
  split:
    key: data.path
    values: {simple: scan/simple, add-jump: scan/add-jump, length: scan/length}
cases:
  - {when: {split: simple, system: meta-seq2seq}, seeds: 0} # its support needs "run" alone, which is a test pair there
  - {when: {split: add-jump, system: equivariant}, seeds: 3}
  - {when: {split: add-jump, system: meta-seq2seq}, seeds: 3}
  - {when: {system: lane}, seeds: 3}
