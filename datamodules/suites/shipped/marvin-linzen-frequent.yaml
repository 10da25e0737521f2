# The 15 conditions of Marvin & Linzen 2018, with frequent words that a small vocabulary holds.
size: 200
sentence_case: true

words:
  person: >
    man/men, woman/women, student/students, child/children, author/authors, officer/officers, player/players,
    writer/writers, artist/artists, leader/leaders
  person-does: >
    works/work, plays/play, runs/run, speaks/speak, is young/are young, is famous/are famous, is good/are good
  person-does-at-length: >
    works very slowly and very carefully/work very slowly and very carefully,
    speaks very often but rather slowly/speak very often but rather slowly,
    is still very young but also quite famous/are still very young but also quite famous,
    plays very rarely but always very carefully/play very rarely but always very carefully,
    seems very old and also rather poor/seem very old and also rather poor
  thing: >
    book/books, story/stories, report/reports, letter/letters, article/articles, paper/papers, novel/novels,
    document/documents, message/messages, poem/poems
  thing-does: >
    is long/are long, is short/are short, is important/are important, is popular/are popular, is clear/are clear,
    seems simple/seem simple, remains difficult/remain difficult
  other-person: >
    friend/friends, teacher/teachers, worker/workers, parent/parents, soldier/soldiers, scientist/scientists,
    manager/managers, actor/actors, son/sons, minister/ministers
  transitive: knows/know, sees/see, needs/need, supports/support
  near-person: near, behind, with, from
  near-thing: by, about
  speaker: doctor/doctors, director/directors
  says: says/say, believes/believe, claims/claim
  reflexive-verb: described, found, introduced, considered, taught, saw, killed
  reflexive: himself/themselves, herself/themselves
  # a licensor, a determiner that is none, and a quantifier that is none
  quantifier: no/the/most, few/some/many
  npi-thing: book/books, story/stories, report/reports, letter/letters, article/articles, novel/novels, poem/poems
  person-ever: >
    have ever been famous, have ever been rich, have ever won, will ever be famous, will ever be rich, will ever win
  thing-ever: >
    have ever been published, have ever been popular, have ever been found,
    will ever be published, will ever be popular, will ever be found

templates:
  simple:
    animate: the {person:s} {person-does:s*}
  in-complement:
    animate: the {speaker:a} {says:a} the {person:s} {person-does:s*}
  short-coordination:
    animate: the {person:s} {person-does1:s} and {person-does2:s*}
  long-coordination:
    animate: the {person:s} {person-does-at-length1:s} and {person-does-at-length2:s*}
  across-pp:
    animate: the {person:s} {near-person} the {other-person:a} {person-does:s*}
    inanimate: the {thing:s} {near-thing} the {other-person:a} {thing-does:s*}
  across-subject-relative:
    animate: the {person:s} that {transitive:s} the {other-person:a} {person-does:s*}
  across-object-relative:
    animate: the {person:s} that the {other-person:a} {transitive:a} {person-does:s*}
    inanimate: the {thing:s} that the {other-person:a} {transitive:a} {thing-does:s*}
  across-object-relative-no-that:
    animate: the {person:s} the {other-person:a} {transitive:a} {person-does:s*}
    inanimate: the {thing:s} the {other-person:a} {transitive:a} {thing-does:s*}
  in-object-relative:
    animate: the {person:a} that the {other-person:s} {transitive:s*} {person-does:a}
    inanimate: the {thing:a} that the {other-person:s} {transitive:s*} {thing-does:a}
  in-object-relative-no-that:
    animate: the {person:a} the {other-person:s} {transitive:s*} {person-does:a}
    inanimate: the {thing:a} the {other-person:s} {transitive:s*} {thing-does:a}
  reflexive-simple:
    animate: the {person:s} {reflexive-verb} {reflexive:s*}
  reflexive-in-complement:
    animate: the {speaker:a} {says:a} the {person:s} {reflexive-verb} {reflexive:s*}
  reflexive-across-relative:
    animate: the {person:s} that the {other-person:a} {transitive:a} {reflexive-verb} {reflexive:s*}
  npi-simple:
    intrusive:
      - "[{quantifier:1}|{quantifier:2}] {person:s=pl} {person-ever}"
      - "[{quantifier:1}|{quantifier:2}] {npi-thing:s=pl} {thing-ever}"
    unlicensed:
      - "[{quantifier:1}|{quantifier:3}] {person:s=pl} {person-ever}"
      - "[{quantifier:1}|{quantifier:3}] {npi-thing:s=pl} {thing-ever}"
  npi-across-relative:
    intrusive:
      - "[{quantifier}|the] {person:s=pl} that [the|{quantifier}] {other-person:a=pl} {transitive:a} {person-ever}"
      - "[{quantifier}|the] {npi-thing:s=pl} that [the|{quantifier}] {other-person:a=pl} {transitive:a} {thing-ever}"
    unlicensed:
      - "[{quantifier:1}|{quantifier:3}] {person:s=pl} that the {other-person:a=pl} {transitive:a} {person-ever}"
      - "[{quantifier:1}|{quantifier:3}] {npi-thing:s=pl} that the {other-person:a=pl} {transitive:a} {thing-ever}"

phenomena:
  agreement:
    [simple, in-complement, short-coordination, long-coordination, across-pp, across-subject-relative,
     across-object-relative, across-object-relative-no-that, in-object-relative, in-object-relative-no-that]
  reflexives: [reflexive-simple, reflexive-in-complement, reflexive-across-relative]
  npi: [npi-simple, npi-across-relative]
