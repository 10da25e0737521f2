# The word classes of grammar.pcfg. Each lists its lemmas from the most frequent down.
# The lemma of rank r weighs r ** -exponent; the exponent is 1 unless given.
# Classes tagged NN and VB are inflected for number. Elsewhere /sg or /pl ties a word to one number.
# "a" becomes "an" before a vowel letter, so nouns and adjectives such as "hour" and "useful" must stay out.

person:
  tag: NN
  upos: NOUN
  words: >
    man woman friend teacher student child doctor girl boy author officer player worker manager parent
    writer artist leader driver farmer lawyer nurse soldier neighbor guard singer actor judge pilot
    scientist customer owner visitor brother sister daughter son editor engineer captain professor
    senator reporter dancer painter coach guest patient minister director assistant partner agent
    uncle aunt cousin banker baker chef clerk poet sailor tourist surgeon architect musician athlete
    dentist waiter priest stranger merchant detective designer mechanic secretary librarian gardener
    passenger colleague inspector tailor plumber photographer carpenter
thing:
  tag: NN
  upos: NOUN
  words: >
    car table box key computer chair phone picture bag machine bed bottle camera desk cup clock lamp
    ball coat hat knife ring toy tool plate shirt bicycle mirror basket piano radio screen shelf
    engine bowl blanket jacket guitar cabinet bench carpet ladder candle pen rope suitcase umbrella
    drum vase bucket hammer helmet pillow wallet sofa statue barrel kettle printer telescope
text:
  tag: NN
  upos: NOUN
  words: >
    book story report letter article paper message note poem novel document essay chapter review
    newspaper magazine speech script diary comment statement lecture journal summary biography
    manuscript passage paragraph column tale memo brochure pamphlet postcard editorial
place:
  tag: NN
  upos: NOUN
  words: >
    house school room office city town building park garden hospital store village hotel church
    restaurant library station kitchen market museum shop factory theater bank college airport
    hall apartment studio castle prison palace gallery cabin tower stadium laboratory temple
    garage cottage clinic warehouse bakery barn harbor
name:
  tag: NNP
  upos: PROPN
  words: >
    mary/sg john/sg anna/sg david/sg maria/sg peter/sg sarah/sg omar/sg emma/sg ravi/sg alice/sg
    daniel/sg laura/sg ivan/sg
pronoun: {tag: PRP, upos: PRON, words: she/sg he/sg they/pl}

be: {tag: VB, upos: AUX, words: be}
have: {tag: VB, upos: VERB, words: have}
verb-of-person:
  tag: VB
  upos: VERB
  words: >
    work talk wait walk play run speak smile laugh sleep sing sit eat dance arrive cry swim listen
    shout rest jump pray complain argue whisper relax wander hesitate
verb-on-person:
  tag: VB
  upos: VERB
  words: >
    like see know help love meet call follow need watch trust teach support hate visit thank admire
    remember hear invite blame protect respect avoid greet praise ignore hire defend advise
    encourage criticize recognize interview
verb-on-thing:
  tag: VB
  upos: VERB
  words: >
    use want take find buy keep make bring hold sell carry move need break own clean choose lose fix
    hide drop push borrow lift wash steal repair touch examine deliver
verb-on-text:
  tag: VB
  upos: VERB
  words: >
    read write send study discuss publish understand finish check receive enjoy print copy edit
    translate quote recommend revise
verb-on-place:
  tag: VB
  upos: VERB
  words: visit leave like enter reach love build own design explore approach manage avoid inspect decorate
verb-clause:
  tag: VB
  upos: VERB
  words: >
    say think know believe hope feel hear claim realize notice agree admit suspect assume forget
    fear doubt suppose
verb-of-thing: {tag: VB, upos: VERB, words: fall break move disappear shake shine vanish rattle}
verb-of-place: {tag: VB, upos: VERB, words: change grow open close improve expand survive}
verb-stay: {tag: VB, upos: VERB, words: stay lie stand remain belong sit}
verb-seem: {tag: VB, upos: VERB, words: look seem become remain appear}
verb-affect:
  tag: VB
  upos: VERB
  words: surprise please interest impress worry attract annoy amuse confuse inspire frighten fascinate
verb-show: {tag: VB, upos: VERB, words: say show suggest explain reveal prove indicate imply confirm}
verb-describe: {tag: VB, upos: VERB, words: describe mention discuss praise criticize portray defend}

adjective-person:
  tag: JJ
  upos: ADJ
  words: >
    young old good happy tall famous busy tired kind angry quiet rich poor nervous friendly brave
    clever proud careful polite calm lazy hungry shy generous curious lonely cheerful anxious
adjective-thing:
  tag: JJ
  upos: ADJ
  words: >
    new small old big heavy cheap expensive beautiful clean dirty large dark light strange ugly
    shiny dusty wet tiny fragile elegant plain
adjective-text:
  tag: JJ
  upos: ADJ
  words: >
    long short good important interesting recent clear simple funny sad popular difficult serious
    boring strange detailed brief accurate
adjective-place:
  tag: JJ
  upos: ADJ
  words: large small old quiet beautiful modern empty busy famous crowded safe noisy cold dark warm pleasant
adverb-frequency:
  tag: RB
  upos: ADV
  words: often also always never still usually sometimes rarely probably seldom certainly
adverb-manner:
  tag: RB
  upos: ADV
  words: quietly quickly slowly happily loudly carefully calmly nervously patiently proudly politely
adverb-degree: {tag: RB, upos: ADV, words: very quite really rather too extremely fairly}
adverb-comment:
  tag: RB
  upos: ADV
  words: however today now meanwhile unfortunately apparently fortunately naturally

determiner:
  tag: DT
  upos: DET
  exponent: 2.6
  words: the a/sg some/pl this/sg these/pl every/sg those/pl another/sg
possessive: {tag: PRP$, upos: PRON, words: my her his our their your}

in: {tag: IN, upos: ADP, exponent: 1.5, words: in near outside inside behind}
near: {tag: IN, upos: ADP, words: near behind beside opposite}
under: {tag: IN, upos: ADP, words: near under behind beside above}
about: {tag: IN, upos: ADP, exponent: 2, words: about on}
by: {tag: IN, upos: ADP, words: by from for}
for: {tag: IN, upos: ADP, words: for from}
from: {tag: IN, upos: ADP, words: from}
of: {tag: IN, upos: ADP, words: of}
with: {tag: IN, upos: ADP, words: with}

who: {tag: WP, upos: PRON, words: who}
that: {tag: WDT, upos: PRON, words: that}
which: {tag: WDT, upos: PRON, words: which}
complementizer: {tag: IN, upos: SCONJ, words: that}
subordinator: {tag: IN, upos: SCONJ, words: because when if although while}
and: {tag: CC, upos: CCONJ, words: and}
conjunction: {tag: CC, upos: CCONJ, exponent: 2.5, words: and but}
comma: {tag: ",", upos: PUNCT, words: ","}
period: {tag: ".", upos: PUNCT, words: "."}
