extends: past-tense
description: the same with Kirov & Cotterell's verbs and sizes; the optimizer stays Adam
grid:
  system:
    key: model
    values:
      associator: PatternAssociator
      associator-gradual: PatternAssociator
      slots: SlotModel
      encoder-decoder: PastTenseTranslator
      encoder-decoder-multitask: PastTenseTranslator
      encoder-decoder-wugs: PastTenseTranslator # their verbs are British, and the wugs American
cases:
  - when: {system: associator}
    set: {config: objective/associator}
  - when: {system: associator-gradual}
    set: {config: objective/associator, data.schedule: gradual}
  - when: {system: slots}
    set: {config: objective/slots, trainer.max_epochs: 300}
  - when: {system: encoder-decoder-wugs}
    set: &published
      config: objective/past-tense
      model.network.embedding_width: 300
      model.network.layers: 2
      model.network.dropout: 0.3
      model.decoder_layers: 2
      model.decoder_dropout: 0.3
      model.learning_rate: 0.003
      data.batch_size: 20
      trainer.max_epochs: 100
  - when: {system: encoder-decoder}
    set: {<<: *published, data.path: kirov_cotterell}
  - when: {system: encoder-decoder-multitask}
    set: {<<: *published, data.path: kirov_cotterell/experiment_2/english_merged.txt, data.forms: all}
