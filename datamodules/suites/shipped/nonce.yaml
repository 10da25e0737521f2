# Grammatical sentences without sense, after Gulordava et al. 2018: any noun, verb or adjective may meet any other.
size: 300
sentence_case: true

words:
  noun: >
    river/rivers, theory/theories, engine/engines, language/languages, island/islands, century/centuries,
    method/methods, animal/animals, city/cities, song/songs, problem/problems, element/elements, road/roads,
    idea/ideas, village/villages, system/systems, country/countries, event/events, tree/trees, law/laws,
    machine/machines, season/seasons, mountain/mountains, word/words, planet/planets, church/churches,
    weapon/weapons, product/products, region/regions, story/stories
  verb: >
    describes/describe, contains/contain, follows/follow, produces/produce, requires/require, allows/allow,
    carries/carry, receives/receive, creates/create, represents/represent, provides/provide, includes/include,
    reduces/reduce, explains/explain, brings/bring, finds/find, becomes/become, affects/affect, involves/involve,
    defines/define
  adjective: >
    green, ancient, simple, heavy, political, cold, modern, empty, famous, narrow, wild, legal, dark, rapid, soft,
    northern, secret, chemical, young, bright
  preposition: of, near, under, with, behind, from, about, against

templates:
  simple: the {adjective1} {noun1:s} {verb:s*} the {adjective2} {noun2:sg}
  across-pp: the {adjective1} {noun1:s} {preposition} the {adjective2} {noun2:a} {verb:s*} the {noun3:sg}
  across-two-pps: >
    the {noun1:s} {preposition1} the {adjective} {noun2:a} {preposition2} the {noun3:b} {verb:s*} the {noun4:sg}
  across-subject-relative: the {noun1:s} that {verb1:s} the {adjective} {noun2:a} {verb2:s*} the {noun3:sg}
  across-object-relative: the {noun1:s} that the {adjective} {noun2:a} {verb1:a} {verb2:s*} the {noun3:sg}
  coordination: the {noun1:s} {verb1:s} the {adjective} {noun2:a} and {verb2:s*} the {noun3:sg}
