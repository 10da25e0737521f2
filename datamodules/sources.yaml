# Data sets that download on first use. `files` maps a name to its SHA-256; null where none is known.
linzen:
  description: Linzen's agreement corpus in 18 columns, about 1.6M Wikipedia sentences
  credit: Linzen, Dupoux & Goldberg 2016
  licence: none stated; Wikipedia text
  url: https://www.dropbox.com/s/5axdu3q9jkxzjy8/{name}?dl=1
  files:
    agr_50_mostcommon_10K.tsv.gz: null
linzen_simple:
  description: Linzen's simplified release, validation set and test sets with 1 to 5 attractors
  credit: Linzen, Dupoux & Goldberg 2016
  licence: none stated; Wikipedia text
  url: https://raw.githubusercontent.com/viking-sudo-rm/StackNN/9c242c69273ae5c7ae3b784dc6a76ec64e9b54dc/data/linzen/rnn_agr_simple/{name}
  files:
    numpred.test.1: 528125391c255b926d6e8c01664188efe5e18a991c1dab88907f796b1198913f
    numpred.test.2: 23ad762fbacea0bb35c26dfcdcd72df52a87535cd3fa9dda2bacee44cb8b60c1
    numpred.test.3: ce9755d6891b8dcb486a3242f7495fdd3881c93320c2d0d2fda4827a8489de55
    numpred.test.4: c43e0511bb14904e41b8bfce8a76c84912aa42e61ef5428d7ab4c28197488411
    numpred.test.5: f7b9922a0e581c4a9d45612eb249e4d314c7b21d4cf7c33c82c6731d9368d838
    numpred.val: 430643ef15cacdcc2ff88afe44a87b9aeaa094c683653a54c2a936428d300245
wikitext2:
  description: tokenised Wikipedia text, the validation and test files
  credit: Merity, Xiong, Bradbury & Socher 2016
  licence: CC BY-SA, as Wikipedia's text
  url: https://raw.githubusercontent.com/pytorch/examples/77f55b912142e11fcfdf5b530231fb9c52f181e8/word_language_model/data/wikitext-2/{name}
  files:
    test.txt: d790b833ef8cf03a90db7bf1271b7520b83c45ce07ba3c1a9699df81e239eca0
    valid.txt: f0737ed31fc1329026e95cb8b98e19c2a182c39c240ab909dc31abf2f8af58e8
