# The verbs that Rumelhart & McClelland 1985 name, by frequency band and by Bybee & Slobin's type.
high:
  regular: look/looked live/lived
  III: feel/felt
  IV: have/had make/made
  V: get/got
  VII: give/gave take/took come/came
  VIII: go/went
medium:
  I: beat/beat fit/fit set/set spread/spread hit/hit cut/cut put/put
  II: build/built send/sent spend/spent
  III: >
    deal/dealt do/did flee/fled tell/told sell/sold hear/heard keep/kept leave/left sleep/slept lose/lost mean/meant
    say/said sweep/swept
  IV: think/thought buy/bought bring/brought seek/sought teach/taught
  V: >
    meet/met shoot/shot write/wrote lead/led understand/understood sit/sat mislead/misled bleed/bled feed/fed
    stand/stood light/lit find/found fight/fought read/read hide/hid hold/held ride/rode
  VI: drink/drank ring/rang sing/sang swim/swam drag/drug hang/hung swing/swung
  VII: >
    shake/shook arise/arose rise/rose run/ran become/became bear/bore wear/wore speak/spoke break/broke drive/drove
    strike/struck fall/fell freeze/froze choose/chose
  VIII: throw/threw blow/blew grow/grew draw/drew fly/flew know/knew see/saw
  unnamed: begin/began let/let eat/ate # they count 76 irregulars but name 73; these are the commonest others
low:
  regular: >
    jump/jumped pump/pumped soak/soaked warm/warmed trail/trailed glare/glared guard/guarded kid/kidded mate/mated
    squat/squatted carp/carped drip/dripped map/mapped shape/shaped sip/sipped slip/slipped smoke/smoked snap/snapped
    step/stepped type/typed brown/browned hug/hugged mail/mailed tour/toured
  I: thrust/thrust bid/bid
  II: bend/bent lend/lent
  III: creep/crept weep/wept
  IV: catch/caught
  V: breed/bred wind/wound grind/ground
  VI: dig/dug cling/clung stick/stuck
  VII: tear/tore
