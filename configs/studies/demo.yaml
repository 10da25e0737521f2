extends: agreement
title: "Subject-verb agreement: rule or shortcut? A demonstration on synthetic sentences"
description: the agreement study in miniature, on synthetic sentences; needs no download
seeds: 2
base:
  data: ConstructedDataModule
  data.size: 30000
  data.test_share: 0.15
  data.train_size: 4000
  data.batch_size: 64
  model.network.embedding_width: 30
  model.network.hidden_width: 30
  model.network.compiled: false # compiling would take longer than it saves
  model.learning_rate: 0.01
  trainer.max_epochs: 4
cases: []
