extends: compositional
title: "Compositional generalization: T5 on SCAN"
description: T5-small, briefly fine-tuned on two CPU cores, and tested on 300 pairs
base:
  data.test_size: 300
grid:
  system:
    key: config
    values: {t5-small: system/t5, t5-small-untrained: system/t5}
  split:
    key: data.path
    values: {simple: scan/simple, add-jump: scan/add-jump}
cases:
  - when: {system: t5-small-untrained}
    set: {model.network.pretrained: false}
