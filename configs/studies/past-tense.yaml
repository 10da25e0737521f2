title: "Learning the past tense without rules"
description: Rumelhart & McClelland to Kirov & Cotterell on two CPU cores; --data cmudict needs no download
analysis: past-tense
seeds: 5
seeded: [data.split_seed] # a tenth of the list has few irregulars, so each seed holds out its own
base:
  data: VerbDataModule
  data.path: albright_hayes
grid:
  system:
    key: model
    values:
      associator: PatternAssociator
      associator-gradual: PatternAssociator
      slots: SlotModel
      encoder-decoder: PastTenseTranslator
      encoder-decoder-multitask: PastTenseTranslator
cases:
  - when: {system: associator}
    set: {config: objective/associator}
  - when: {system: associator-gradual}
    set: {config: objective/associator, data.schedule: gradual}
  - when: {system: slots}
    set: {config: objective/slots}
  - when: {system: encoder-decoder}
    set: {config: objective/past-tense}
  - when: {system: encoder-decoder-multitask}
    set: {config: objective/past-tense, data.forms: all, data.batch_size: 64, trainer.max_epochs: 24}
