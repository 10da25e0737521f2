# The number-agreement tasks of Lakretz et al. 2019, with other words. An object follows the verb to end the sentence.
size: 600
sentence_case: true

words:
  person: >
    man/men, woman/women, student/students, child/children, author/authors, officer/officers, player/players,
    writer/writers, artist/artists, leader/leaders, friend/friends, teacher/teachers, worker/workers,
    parent/parents, soldier/soldiers, scientist/scientists, doctor/doctors, actor/actors, boy/boys, girl/girls
  place: >
    house/houses, school/schools, office/offices, building/buildings, church/churches, station/stations,
    car/cars, table/tables, market/markets, library/libraries
  verb: >
    knows/know, sees/see, needs/need, supports/support, helps/help, follows/follow, calls/call, meets/meet,
    leads/lead, teaches/teach, visits/visit, protects/protect, avoids/avoid, encourages/encourage, recognizes/recognize
  adverb: often, usually, sometimes, always, rarely, probably, certainly
  degree: very, quite, rather, fairly
  manner: quickly, slowly, carefully, easily, actively, directly
  preposition: near, behind, outside
  name: Mary, John, David, Peter, Maria, Daniel, James, Paul
  object: the king, the director, the minister, the judge

templates:
  simple: the {person:s} {verb:s*} {object}
  adv: the {person:s} {adverb} {verb:s*} {object}
  2adv: the {person:s} {degree} {manner} {verb:s*} {object}
  co-adv: the {person:s} {manner1} and {manner2} {verb:s*} {object}
  name-pp: the {person:s} {preposition} {name:a=sg} {verb:s*} {object}
  noun-pp: the {person:s} {preposition} the {place:a} {verb:s*} {object}
  noun-pp-adv: the {person:s} {preposition} the {place:a} {adverb} {verb:s*} {object}
