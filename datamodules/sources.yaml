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
enwiki_2018:
  description: raw text of 1,321 Wikipedia articles, 3.3 million words
  credit: Wikipedia contributors
  licence: CC BY-SA, as Wikipedia's text
  url: https://raw.githubusercontent.com/JohanMadsen/02807_Project/acb54d6bfce26289b151b0b1a91ed74acbaf6774/Data/Dataset1/{name}
  files:
    AA/wiki_00: 17764f50795d2ef0ab64f7da82522b2fb083dbb29a28a9f5e2279172cc681b14
    AA/wiki_01: 55a47cf96fc526ee1314703e4bddcd2c6fae670302ed94868b5d07f3c5647aab
    AA/wiki_02: b77bb02684dcb1ef7ffe861b046595781a60a2e4921e911d8dd20fc595fd959d
    AA/wiki_03: 3efb1b0ad7aa26a4ef727e92cc4278596baccec2ceebefd6a15af70539399ad7
    AA/wiki_04: b3c3494b7626b50642149fe63610fa24272481ca396a0276d9c72b851f3db1bd
    AA/wiki_05: 821632311e12f0da9d28d249956b123ff78722a9a0cfd52fc226d1b28c449588
    AA/wiki_06: a7561be4d7aea7f64684b82f289eeb2762630da935df0ccfde60ce1bcf57a180
    AA/wiki_07: c1145a9b7b01bebb6f9322cac4e07f60cc47e284e4f8da4241dce113fd816c96
    AA/wiki_08: 72492d3bbd22e5fbd0a8ee86c7695d5000dda0b08ff8c78700a3450ed7e11982
    AA/wiki_09: d9c5f95f7beddb74378cb57698e3d879afb67873d50c58c5803aa62cdad81680
    AA/wiki_10: 5df2d1f8424771a9c5e045d8fd998142d1c4939a65cf1f2ef99e26105356349b
    AA/wiki_11: 77e100f40f27332e54e26d834b7089c411bc6a8bd12e9e29a726c8c761dc3a1c
    AA/wiki_12: 90562380a2c5296052309b90d9afb03f942853d9124aef3c8994f9ed6c264cae
    AA/wiki_13: fd675186a4f35c295452625bb33fccf252a613b3c7df97161b366d6ca651bc61
    AA/wiki_14: 83a2b6147b18ac8be12b8fce50813cc5b298376165a62bd9b67279881530525f
    AA/wiki_15: 0b6bfecbdaa0e80baf541e862ac47c1dc238a4c79248480b7298708f517ecffa
    AA/wiki_16: b881eedb283db8031bbc93ba91e272066329dbf1599c3669bdc5fd3c5e566819
    AA/wiki_17: 2dfbfc75b07ee0141559adc9cedd8b60c2d64b6d9cdc966b9c00d6fb60837f92
    AA/wiki_18: 1daedbeb78ab6a062c21ab6201679d82bfb547e1f70c04fe9aacaaddbf3d9c15
    AA/wiki_19: b14d65b5dfdeec5e6ac66d331a8eeee4dccc7ea2760d4417d687e037048b5823
marvin_linzen:
  description: constructed minimal pairs, as released with the paper
  credit: Marvin & Linzen 2018
  licence: MIT
  url: https://raw.githubusercontent.com/BeckyMarvin/LM_syneval/edb737877a02092807ac55e165d653108b8e1509/{name}
  files:
    EMNLP2018/templates/long_vp_coord.pickle: 9d7554090a51e36f0d36cd62abdbd254449de0fa584e8b9eca5debfa6387dc37
    EMNLP2018/templates/npi_across_anim.pickle: ea32dc8b8cf5c01e1f87c350e5664ea289bc2e62020f84e8da136fa164d28e57
    EMNLP2018/templates/npi_across_inanim.pickle: 482a56b315e515c86b0ab68fbc3cc9454095c90a7106d8a968fc8b107b0ef6f1
    EMNLP2018/templates/obj_rel_across_anim.pickle: 4517b75b48911de2884e3b713a86653a2ed3661b4a1e36b02804b56aeb0534ab
    EMNLP2018/templates/obj_rel_across_inanim.pickle: 214f588151ab0483c2b1d91f02e06ee7935a186024bb109185961cb7c4a96f83
    EMNLP2018/templates/obj_rel_no_comp_across_anim.pickle: ef148a8bdcdf87e7f3bec87a0e065440848b08f62fc6d36eb8ddc403e84c32da
    EMNLP2018/templates/obj_rel_no_comp_across_inanim.pickle: ec4134f7e410ea535e9e7cd0f5220d0d3211b67d230d544bd7f9f45784eed790
    EMNLP2018/templates/obj_rel_no_comp_within_anim.pickle: 0c3bee2aec08dad8da2dfff353808b9ba80f6da6be5925aad53f033d3b443860
    EMNLP2018/templates/obj_rel_no_comp_within_inanim.pickle: 842f882b01a6dd4e95f52d5a25c4ac37f7678942b42fc1468fba96cd9b1045c8
    EMNLP2018/templates/obj_rel_within_anim.pickle: fa50aa3547d5e3c1425739ef2b91db2994923f068dde5e5441a6dd9f2f0118d7
    EMNLP2018/templates/obj_rel_within_inanim.pickle: 327bdbf47f25b0bc82c21d528363eed0a47a5218c06cc9e8f51221b4365fdec3
    EMNLP2018/templates/prep_anim.pickle: 598fc011ed827631bb351d08dd1af2e82f85c1789be87282dcc82637531bf64a
    EMNLP2018/templates/prep_inanim.pickle: 4fb992548d8cad5fbfd7fa88a07cdcf27c847774648cb1605b5787567cc6de20
    EMNLP2018/templates/reflexive_sent_comp.pickle: 50b39c0e0ca93fe16744d80124ff318d1efcf4aafddbea151284b8b18f9c0950
    EMNLP2018/templates/reflexives_across.pickle: 47f4115b1b003146ece857d3fcb7ca8b0e272c0384953b55d8ddf499594a8a1b
    EMNLP2018/templates/sent_comp.pickle: 0a1a7b0dfcc09823b01f6a14dffce3d483ef04a740007277b0327bd5decac303
    EMNLP2018/templates/simple_agrmt.pickle: d10585a3db5b22512ad6fec2238116c1f56634a9b60b743b123cac766aec2ea8
    EMNLP2018/templates/simple_npi_anim.pickle: f69699b4aea7c4186032e8707deb383a72f711d64a6ecf5ecdce1796bb9061f1
    EMNLP2018/templates/simple_npi_inanim.pickle: b3c6eab2314ec0fe8cb7573e0833861ba068c9996c62635deb33fd39af79e73a
    EMNLP2018/templates/simple_reflexives.pickle: 13997fd212fa5363d70ebd03f006497bd493492b03033a2ae73aa23c17c27b05
    EMNLP2018/templates/subj_rel.pickle: 8460fc3ef12233c9e1cfb91a2f228ace34cb4216a6de807aa4a8612edf119fc9
    EMNLP2018/templates/vp_coord.pickle: c69a77842035878fdee77d1591e94e559b14d8b872a66bc909cfcbe5a06880df
clams:
  description: constructed minimal pairs in English, French and German
  credit: Mueller, Nicolai, Petrou-Zeniou, Talmina & Linzen 2020
  licence: Apache-2.0
  url: https://raw.githubusercontent.com/aaronmueller/clams/36b5c9a56ecc51d3eedb6c1a85b805085d631c71/{name}
  files:
    de_evalset/long_vp_coord.txt: 7e415a0eaa2523a9dc728e40eba8ce92bc0a65ea6950d0a039f95762a8e1b693
    de_evalset/obj_rel_across_anim.txt: 383a04da3ac8d5ee856aca5b8b696f657ddb0169abc52fd4a657128eafaacf2b
    de_evalset/obj_rel_within_anim.txt: 5d87936441b1f8da38f511546774864cc5b990eccecd4eacda5e184ea659f89d
    de_evalset/prep_anim.txt: 5e9ee628fbbce4b5b66e8a220bdff40515139a8231614ef1b15ec55566f10e17
    de_evalset/simple_agrmt.txt: c9fccddba1d0a1c13cd3d1ed61a0d1614f32f5e5dd9b58bf5c675d23c86d737d
    de_evalset/subj_rel.txt: e404cefaa017bf54e505ea45b68bb1e69d186738964b525ea8461d51cc486d9f
    de_evalset/vp_coord.txt: ac75ccfdd2f39e92ea345dbc44fb1c052eee573988b90954b4b419a0540e8166
    en_evalset/long_vp_coord.txt: ec030b7a7b2b6f6b5825d3bf39eb44faa73848c57ae54d39d91ae7962ef8287f
    en_evalset/npi_across_anim.txt: 434a66417c20fa4cdd980c7710b0579e4a66f7e2979850b9ded0c1926d69619d
    en_evalset/npi_across_inanim.txt: 19ca0204bea444b2cfeb14320b664bc0ac8e31e504df94733b1037d378cf63ca
    en_evalset/obj_rel_across_anim.txt: 601376f096fb9a218374f9d989f63cc3a06dd90245c7194706a82c8f361bd27e
    en_evalset/obj_rel_across_inanim.txt: 19d16c54c6b0d7b1c0b541b2f13b52744b63237c6ee3b874fc679d8e3b47a4fc
    en_evalset/obj_rel_no_comp_across_anim.txt: 3785e872e17dcb25d64890b95d8f56a7fc6b2e8c1e9a0171ac0f3c165e628449
    en_evalset/obj_rel_no_comp_across_inanim.txt: 4aacb5bcebdd681f6fb7f7f128bf67540e8b121f6e99d012bd4c8b0e2ca21859
    en_evalset/obj_rel_no_comp_within_anim.txt: d4decbae2ac561b5f6ba3b72549da809bbb4a4fb267a8df1034622f95de24a50
    en_evalset/obj_rel_no_comp_within_inanim.txt: 3cf47acb9acb15a97e66c10c2ccdee87910992cbf22c3297f2e0c8388ac02426
    en_evalset/obj_rel_within_anim.txt: 9bdb27a1b7969e9acbe83b29c044c8c7db74d5ace2c4210d1b4a571d555a6c5c
    en_evalset/obj_rel_within_inanim.txt: b2d2a4197603d980c109fdbf9d8191e4ac4ccdebe15f709e35b1ce09127f605f
    en_evalset/prep_anim.txt: 0a56a8dfba7d204dacf508f6838597dbcfddb758877a5c4cf2273dff8bffa8e2
    en_evalset/prep_inanim.txt: b6b53a96a07df17481169883d67aa45843274326ba96f68e9261a76c48eeb3bf
    en_evalset/reflexive_sent_comp.txt: 843cce2aff3e4afa8d27df2aeb02664e819c59068d3ff5f41fefe8b4b98b2c68
    en_evalset/reflexives_across.txt: 4975fcc6db410c5d29062a11d55e16a175aacc0440e1227bbcf8f323a3392cd3
    en_evalset/sent_comp.txt: fe40ebf489aae11c11e1e10bed84d7def00e29a00622c3383bb397931c9c077a
    en_evalset/simple_agrmt.txt: 4a791512f6bda00573a722bf610aa5d6a8177a85f92694a6b802862e2e3e28b5
    en_evalset/simple_npi_anim.txt: 7eb1b38166575c112e059a30bf2ff53f8f6366b73a18b8fd17b8d079bd8bd0e1
    en_evalset/simple_npi_inanim.txt: 9350d3af31dcaf7f0d342fc5682c28ad86766d7b7275718a791134d311f0adcf
    en_evalset/simple_reflexives.txt: b588aa4e95b9d74e3248b740b92b819edfa40e2a76e8e4823e3de7fe6dc6ebbe
    en_evalset/subj_rel.txt: 2f7b8c4353a605ca39bf888aa1c2577cd13edf6ff51a06c9aba6c95825395d89
    en_evalset/vp_coord.txt: 44081727786601cdb63ccb183efb31c9c2b02263b6b64740596a04c0053bccb4
    fr_evalset/long_vp_coord.txt: 542bf8ba354b1b4142463d098c7f2c50c90c6517bd755268d33b53da32276db6
    fr_evalset/obj_rel_across_anim.txt: e5c646f7da01d6052290ac9b892bc489880197bd357bbddf6cb1704c1220ae5f
    fr_evalset/obj_rel_within_anim.txt: dda8bd288c81b28bbbeed1dd8f02ff5af52c3d0bca91ab6035a62a426ae1f9fc
    fr_evalset/prep_anim.txt: 5292623ee340c528403498344c17b79ee6448c804c6383e4655a91d3bb4f5021
    fr_evalset/simple_agrmt.txt: 257bc529bd7c5f441e8ed7be4f4703698a898a50ba38bb40acee3849a0b9455e
    fr_evalset/subj_rel.txt: 63ac3e1ada756fd9cbab6b0b7a5d88d9fe62c4a49246196f11639e9e769c23f7
    fr_evalset/vp_coord.txt: 539c1373d7add33d4524699f1c7ad14e2203a4ec6dd313b38cc2d04855ee09b3
blimp:
  description: 67 paradigms of 1,000 minimal pairs
  credit: Warstadt, Parrish, Liu, Mohananey, Peng, Wang & Bowman 2020
  licence: CC BY 4.0
  url: https://raw.githubusercontent.com/alexwarstadt/blimp/3e56b06fcabca9b30822fc66435fca6b1aa40bb1/{name}
  files:
    data/adjunct_island.jsonl: ecc71c452516de03deeb9262b4203e45220dc52727327a08eef07c79c01eac8b
    data/anaphor_gender_agreement.jsonl: fd7d6e47196fa1310a251d3aa88ae9a62bb64d3cec35fc02617229d5799767e1
    data/anaphor_number_agreement.jsonl: 05c16b8bfe4feb5b3552dc2c53d1742ce0c91d9a1c896684335bdddd4373cc9b
    data/animate_subject_passive.jsonl: 245e91961cf597150244c3945c6d0033e691b27ba6cf298c62920d355426e70c
    data/animate_subject_trans.jsonl: a7bffeda200f648c33dd215d91d8f5756fcd1e3f410bab467f1ed9235f215850
    data/causative.jsonl: 2e1006cc24094a3049586888105b22181d77e09e11dea65a326b49977bb366f1
    data/complex_NP_island.jsonl: 1c92472731dd9a21eb222d64bee756042a3763c3797b5283d5b84ab8e3cbb74c
    data/coordinate_structure_constraint_complex_left_branch.jsonl: 47e0e04efeb320449a8eb2ac722b895041a8609580fec2880dbc719f50fba194
    data/coordinate_structure_constraint_object_extraction.jsonl: d01c27a7a893f3ec071a7913efa504d297671d86a987f26ddb565de914db2fd7
    data/determiner_noun_agreement_1.jsonl: f48065fd760d0fd1a895012860d38bdf3c2ac115cd221e521684cc430c0f1855
    data/determiner_noun_agreement_2.jsonl: 8ae7eff7c7bd384ff5ef3113984834f4d78b34559203aa9d5cb14ea8394291a9
    data/determiner_noun_agreement_irregular_1.jsonl: 4f350e88db9e29e53ae96f1f0b5991c7809fd4fd403190907330b721e1e6e264
    data/determiner_noun_agreement_irregular_2.jsonl: d688af0ccd0614d24a936e0929276784f37554f3ad3e247c3bade8dcaa9099df
    data/determiner_noun_agreement_with_adj_2.jsonl: 8d2828d7dfbfc3f7191024514060fedb033ea2e232304f63448c33051a85d2b3
    data/determiner_noun_agreement_with_adj_irregular_1.jsonl: 1f4c6e42a48f4220afec629679641479feac3883cd7fa346d9e9e129cd7e8f55
    data/determiner_noun_agreement_with_adj_irregular_2.jsonl: aa3f297a7ce0c03b5fc00458834f89e54eb855973be098497f766a390b4bc669
    data/determiner_noun_agreement_with_adjective_1.jsonl: 2c3de4e7b7aea499fb7cf1b23b9c3b63662289880f991b9ffabe5ceb94cf7430
    data/distractor_agreement_relational_noun.jsonl: 37c1553f4c6594b162256edce0f6b40bad1898b311c8aaa69605b526b6494a34
    data/distractor_agreement_relative_clause.jsonl: 854728b6db8f23f12583f7332b654835351eaedb50783e6f2a3bf6c101b8c422
    data/drop_argument.jsonl: e262339a262a57a8f56dc41941ee1dc32c62eb97054b27d33cd8c356a6e62064
    data/ellipsis_n_bar_1.jsonl: 3cc0bcf91631a4476ce573ea9dbf9627d52efbe071c26019e2c2448b68769d09
    data/ellipsis_n_bar_2.jsonl: 3dfc2b378ea4867186917ec9cce5ce927e4d3bb6addf018bc31b870dd2aa8474
    data/existential_there_object_raising.jsonl: 3781bfd54ec1208fc634f4d365189f948ec246526a7345b5148dd3ab6023ff4f
    data/existential_there_quantifiers_1.jsonl: 4bd0f6dee3c1824b51b0dafb9fce2b00933e8053fcd4a7b99b6202e1b8b49f9e
    data/existential_there_quantifiers_2.jsonl: b1a80f4ebebae90a90927259f95b680059020e6bb4e38e64a41eb8e53bc3f617
    data/existential_there_subject_raising.jsonl: 7c6f5b13225f73a777755c1948beef5cfa31d135ae8a0e7ba8853d256fbece23
    data/expletive_it_object_raising.jsonl: 15ed3a52c978ecfe5eda7f64b0304b5bd133439cccb2c97fde20834f39874c93
    data/inchoative.jsonl: d9389a7130ca84c6f920c9d892cc60c1b20f378d28e7041b1c53ae589fc84f1d
    data/intransitive.jsonl: 9af9f3f30c891cd21623922b62fd97685552b4ae94a6cfd5617a5f0cb0f731b3
    data/irregular_past_participle_adjectives.jsonl: 5e490be0723989499391ac14d11b3bb6677f4b470514486b2db3fbfe76d56b3c
    data/irregular_past_participle_verbs.jsonl: 75a990117c1a403d3b479e0fbe170f6919c2408def738ffcea8c62b49b70a555
    data/irregular_plural_subject_verb_agreement_1.jsonl: 0066174143671bffa54232d89254d14221afab666273edfefdfb625fbb75e226
    data/irregular_plural_subject_verb_agreement_2.jsonl: 9b22db814e7b7251f4abafe8beb9616f2f46eaa58f7cdb701cbc737cc8f1a124
    data/left_branch_island_echo_question.jsonl: 7dadbe3c5a5ceadb78b9408807ac88230ddd748abfe8de8121f064e2bce94ad8
    data/left_branch_island_simple_question.jsonl: e2a64b8a1b7b8d94f931018cf9325836e9c79953a01379233da255eac5e8cd71
    data/matrix_question_npi_licensor_present.jsonl: 657c9d6e6d50a9cd651881fcbc57cef2fd998611f6f53158ed05e48822fcd2b5
    data/npi_present_1.jsonl: 9aa85dc5c2b0d85ea51f21db50d6d327ab5b45d1669e386d54b1360d3ac954af
    data/npi_present_2.jsonl: 52fcfa230a40ae27998273cc08ecd062aad17025c92389df3404a85ed519909b
    data/only_npi_licensor_present.jsonl: 475c6595187a32e4dcfb868d3db90394e89669a94a9312ebd60f88dad1665f1c
    data/only_npi_scope.jsonl: ca1f0671643e37936515f02125036bc2904ab9b35c4689b0e7a3ea3914e571f6
    data/passive_1.jsonl: e9374307bca5c24e9df18597a0859f7fb5ca4cfe5f136ec894d1ba69f4c90116
    data/passive_2.jsonl: 4d49e438185bed4122a252dd9ee69bc8eccb2fe6c1b09ccc78198fd925fed8c5
    data/principle_A_c_command.jsonl: 74c8111666542c797dee1c38c9e432b0b65751dfa0faa51874a990f2cbfc76fc
    data/principle_A_case_1.jsonl: 7efb5246fe315dc2cf56b80739783cffcddee9e52650716cf5aa0f6987f7644d
    data/principle_A_case_2.jsonl: 5de6db4c21a8433bc1f1030e81d5ee151efce02078460f7de7ca5e9566afd914
    data/principle_A_domain_1.jsonl: 2276dc35a51396c7d11a401e378e0f4b31cd10d7916c73e9a361703cb96eddc5
    data/principle_A_domain_2.jsonl: 9d14e5ae911fb8ddf571484ef2d6a6e6a053765c1c6d34253aec2c11f7d7306a
    data/principle_A_domain_3.jsonl: a0d66b9d8541ab1df08f629161c6c4e8bca3aa2693eaa342edd2097e6b579bdd
    data/principle_A_reconstruction.jsonl: 65dc403c4d6e9a609f2c4cc2ec6c8baa05cf6fce89b920a816b0d9932204b2a3
    data/regular_plural_subject_verb_agreement_1.jsonl: 1a18d94062c8e792c0a200a3b00dff0e051a92bb084c05e9b5e5c73bee32a620
    data/regular_plural_subject_verb_agreement_2.jsonl: e5b4668811e63b00ac4c9569cb9553281a39c21df43256905ad78e59ae24942c
    data/sentential_negation_npi_licensor_present.jsonl: c43405aca13ba4aa6ad87f9b051e4ba5fc458f24e683cfe0af23e6e09ec7268b
    data/sentential_negation_npi_scope.jsonl: 6c341ccc39c94bea45c0412986751bf2f6eca48626728e30e23d2b6a22c8b949
    data/sentential_subject_island.jsonl: a286b67cc5912aafeb06750b38923abf3338786ffa4309e0a6a07b1dbe2444bd
    data/superlative_quantifiers_1.jsonl: bebc5c5ff28cf226cc35293c60cde1fcf7565a7b58cb219d01ac8908b952a497
    data/superlative_quantifiers_2.jsonl: 4bef08f3e6bd3fbb46021dda34000f3c00222c5576babe4882a8541f6820a106
    data/tough_vs_raising_1.jsonl: 8eb3a1ecbdbd969c5b77e2f85b12a39d33723bdc58d673e5067bb456da91d0e5
    data/tough_vs_raising_2.jsonl: a6db2f24a8aee0c90a9be63e6bb6787fe04e990c518761115f69f27c7438b5ae
    data/transitive.jsonl: 48de2025571897c7590659c793d2d1ce85c247808d4199bad60f66cf2eb179ef
    data/wh_island.jsonl: 77824ca8c0008fb7a204e785ca2dcee1b2803f666bb545bd95cb8a51e04f1a4c
    data/wh_questions_object_gap.jsonl: 685c74eb8c199f30a24bba1bfabf9d9dff7962a64430e62b9b5f61d5369241ff
    data/wh_questions_subject_gap.jsonl: 3c33e4efc7182824211ff3288694cf010f4ce84f85c8df67410d784139c722b3
    data/wh_questions_subject_gap_long_distance.jsonl: 985bae202dbc5566b9b5c51bd77dd9d1dbcd87e0f38e008c34a11d7aa07db788
    data/wh_vs_that_no_gap.jsonl: 6a25d0d1499e9f522696a62ce9dba8c49f58c5446fddc6d852bf562d1016163c
    data/wh_vs_that_no_gap_long_distance.jsonl: 968faf59602a67f9cfd7c2e91a314a3f7342fd5daf41c21cadd25288fc85fdcf
    data/wh_vs_that_with_gap.jsonl: 56f1ca988a8ca368234f12359792c414fdfec2891154e3f8ce6404da1d3f3212
    data/wh_vs_that_with_gap_long_distance.jsonl: 3cb19100d6384264e512801e96c20e172a3c0c7778276b80ed60c65e97b86ab5
syntaxgym:
  description: 34 test suites with regions and predictions
  credit: Hu, Gauthier, Qian, Wilcox & Levy 2020
  licence: MIT
  url: https://raw.githubusercontent.com/cpllab/syntactic-generalization/43f1f86b746254406dafc89bd17b9d4976607ef6/{name}
  files:
    test_suites/json/center_embed.json: cc8b60e34eff4ec723a295d0378af07cceaf9bdccddd5a9508a1284e40d3390c
    test_suites/json/center_embed_mod.json: 9688aebd2c4a8ff68ca25873fb9039304e3c70996488b74ffb69681dd236e8d7
    test_suites/json/cleft.json: b6e19bedec743fc8af079638d145e4af224efa4d671e403d2d7ff4a395d10713
    test_suites/json/cleft_modifier.json: d9823123e538ea8d3150c7f584881e1e7137339e9a136077d033c7cd5ae4f2a3
    test_suites/json/fgd-embed3.json: 35db2d0535f2b4f896157149b3aa625e5fd08694480b4978fcc31a34156462ba
    test_suites/json/fgd-embed4.json: 6933e47b9bc5e0635412bfa3dc89d44b34889e73f780f615ba6575dd069ab20b
    test_suites/json/fgd_hierarchy.json: ed5ddf73c04fc0bf577f6fcd4aef62b660b01c4fecb5b69216b1164128924693
    test_suites/json/fgd_object.json: 64045162cd8158f07bcf9efc9b2ba9ad60324009f71bae8d58bb9a841e72eee5
    test_suites/json/fgd_pp.json: 8baa56588f01f9807d465d910159ad0c89829a211088de88d8a9d2cb4df574ff
    test_suites/json/fgd_subject.json: bb641e69be1e4ad4d4077ceeb5fd86c87fcd1df69795b8654702bf7746386746
    test_suites/json/mvrr.json: 5201adc7f9019caffc0bc54ca2d71db601f187d5a0dce55df0e90fd5592b2581
    test_suites/json/mvrr_mod.json: e6f7cea18cd1b5d22faaae0f2f9a08fecab53665dfc2926fabb1c6841637d2d2
    test_suites/json/nn-nv-rpl.json: 7b06181fe8aa7cc6d3c3a224485b3023be2be638ca2ae16ef2dc1ee2c74d4dec
    test_suites/json/npi_orc_any.json: 96f6bd4ab779633f4837132d2a17d89568e46b154a7052636da208ac360f7685
    test_suites/json/npi_orc_ever.json: 7c69bb7c2d01df8107a650703ab12dfb900a09afb2d8e9c54da8ac82eaefd99d
    test_suites/json/npi_src_any.json: 3ce002cc8a88beb0012dba511fff56edb60c58b5934275dbf4f8d36274505f75
    test_suites/json/npi_src_ever.json: cd7735f62dc7a301e0c48c825fb93b1824add388c7337954971f7da4bc2523f2
    test_suites/json/npz_ambig.json: 2b46dd51f5985e62527e59e7f536656e28f462e33de9e3459cd635f73d5ca5e3
    test_suites/json/npz_ambig_mod.json: 3cac79834de52d9cc4ff9b3ab0c8c8160cd9d602f1be2e503b6b622a4a2a582a
    test_suites/json/npz_obj.json: 6852eddee888fce984dbe7734f90bfccd185e8b4d11affb8141434d5362b5cb6
    test_suites/json/npz_obj_mod.json: 2c7d32dbf0167750510b6d7c30788665537210246024b30d9aa6545228ecb3bc
    test_suites/json/number_orc.json: b5c96cb8ed8306cc2c90f3bb65a4ba1c4d27c004bdb34855bfc7ec2973c934ac
    test_suites/json/number_prep.json: 5c6a54fa244df2962b0700a2a6d6e03b8c0db8a1482cccfe64d16d01f8b3eeca
    test_suites/json/number_src.json: 8c3a1db336d275fe7d10dac418450f83fc40c5456e94beb3a547ce314753f6df
    test_suites/json/reflexive_orc_fem.json: d18ce6a3a970b1356721ed8415e400b89020b5e0d76a3017d6be28689404b7b7
    test_suites/json/reflexive_orc_masc.json: 03d31c93a4225e94decf38fe0c28cd01e869da2f209ae1ef7fb1d5c310323e7c
    test_suites/json/reflexive_prep_fem.json: e192369294f0780b1133349ec3d9a75532b0bce310ae50ddab9b2e2d394137e9
    test_suites/json/reflexive_prep_masc.json: 81934e17431b72a553ab3a501471cb0b0eaa101ca7f78799abc48905a21f16ca
    test_suites/json/reflexive_src_fem.json: 4e821bfd260762d996a72989fa350e64802e4f22e2188c0d5f58abcce2160a58
    test_suites/json/reflexive_src_masc.json: 645ef6786dc63433c407de9d0085233df3b212579bef7b04f6e20493d37ec312
    test_suites/json/subordination.json: 065fc960d7346cd96f152c389c36816bf330b415661319e7dc6022ff610855b4
    test_suites/json/subordination_orc-orc.json: 91232f6eb5247b5fdccb399af642eb86411e099db2ba91b45b434401326a3497
    test_suites/json/subordination_pp-pp.json: e9eb380ba720048c4b6a503c23ccef2680db55bdd4093b41afb0d281ae0bb912
    test_suites/json/subordination_src-src.json: f0b84b08402fbde49b9e2ae07db0a3e663ff149a4dcffc4c8c931ef8bbc843a5
gulordava:
  description: original and nonce agreement items in English and Italian
  credit: Gulordava, Bojanowski, Grave, Linzen & Baroni 2018
  licence: CC BY-NC 4.0
  url: https://raw.githubusercontent.com/facebookresearch/colorlessgreenRNNs/dbffbf0f2ef86c50bac204d7a2292862e1c6036f/data/{name}
  files:
    agreement/English/generated.tab: da6dd6390965f1292af8ffde649a8f18d39d67eec3c7d7a8dfc8559d35e8081b
    agreement/Italian/generated.tab: 49017dd68ee57eafe6ae3eaf31c8aa872de70ec21717f03174586f0b1ac6d741
linzen_gulordava_subset:
  description: 7,489 of Linzen's test sentences with both verb forms
  credit: Linzen, Dupoux & Goldberg 2016; Gulordava et al. 2018
  licence: CC BY-NC 4.0
  url: https://raw.githubusercontent.com/facebookresearch/colorlessgreenRNNs/dbffbf0f2ef86c50bac204d7a2292862e1c6036f/data/linzen_testset/{name}
  files:
    subj_agr_filtered.gold: 984be2eaf9f37812b1727ec165b2c9802fb71552684cc6a123daf96091118f5b
    subj_agr_filtered.text: 618f7583d6cc3942b2127e5ffb61603e0fd8b031628d574b10b9bc2930452be4
newman:
  description: 1,951 verbs in their singular and plural forms
  credit: Newman, Ang, Gong & Hewitt 2021
  licence: MIT
  url: https://raw.githubusercontent.com/bnewm0609/refining-tse/db423f80246ba2d7c2fc602fc514943949cfaf71/data/{name}
  files:
    verbs/combined_verb_list.csv: ff042a06e45107d9060f9030a2d9b40feea2e0d2f90e79fde26f05d7e1eafda3
wei:
  description: 200 nouns, 336 verbs and 56 contexts for nonce sentences, with counts in BERT's training text
  credit: Wei, Garrette, Linzen & Pavlick 2021
  licence: Apache-2.0
  url: https://raw.githubusercontent.com/google-research/language/865fae65f63ef7e6b2989d4ff8b47f61750415a8/language/bertology/frequency_effects/data/{name}
  files:
    nouns.tsv: f244aee2dd66a197e4a7299b5fd16608922ae3c83534afb91e6100738efec8d6
    sentential_contexts.tsv: 3c7e55fc7586ae9978fdecef11f3276df53ed3e85f660cefaee88dcfe7942196
    verbs.tsv: badeb388ab43e712a3296ed8e0e38172884b13fbc9ba560f7d575d637af09dc3
ud_english_ewt:
  description: English web text with gold dependencies, UD 2.16
  credit: Silveira et al. 2014 and the Universal Dependencies contributors
  licence: CC BY-SA 4.0
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/4c89b5833a70aa5ed3a00bad2f23f57992cc7df8/{name}
  files:
    en_ewt-ud-dev.conllu: 531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6
    en_ewt-ud-test.conllu: e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd
    en_ewt-ud-train.conllu: 3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b
ud_german_pud:
  description: 1,000 German sentences with gold dependencies, UD 2.16
  credit: Uszkoreit, Macketanz, Burchardt, Rehm et al.
  licence: CC BY-SA 3.0
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_German-PUD/1e408181737116e59ed73f78927666cf677d1dc2/{name}
  files:
    de_pud-ud-test.conllu: 0a53a894ef8fb28b9f34598d546a5a495ff3db54f01d7198444c22bd3fbaf958
gum:
  description: six documents of GUM with gold dependencies and a parser's bracketed trees
  credit: Zeldes 2017 and the annotators at https://gucorpling.org/gum/
  licence: CC BY 4.0
  url: https://raw.githubusercontent.com/amir-zeldes/gum/72ce5ac14978a324c2fd18d49484e65292cbe316/{name}
  files:
    const/GUM_academic_art.ptb: 0779fb0fedc536b9119ce6148d4cdac3990b485430aee47eb5f675daf32a0262
    const/GUM_academic_discrimination.ptb: 4ae6ee51339637e6ee0b28cc93b832738c424ea4a0626aeb0b75c3c9e67a2aa9
    const/GUM_academic_exposure.ptb: 54c65050de02241a682782c9895bced3b8e4bb6b63f06d9e9fd60f88a0996527
    const/GUM_court_carpet.ptb: 9021c27e0c193905251d0eda24d35d6789a608e4b1e837cc36b1b77760081c3d
    const/GUM_court_insanity.ptb: bb6723a9db44c6c90c621c2a1f3e8f80d7375644777ea113626e392a5e4e5af4
    const/GUM_court_loan.ptb: 98190b3647a3d4b3494fa8e26651885e14055dd6e2070af82ceb91c0b90619ea
    dep/GUM_academic_art.conllu: d6431c21f0bf552f1e7c390e43c101915177cfb966220e5c5a7dd72de4e05f67
    dep/GUM_academic_discrimination.conllu: df29f72ae5125a3d2537c786b8e39533d65a52ddebad656df612e932a93f2122
    dep/GUM_academic_exposure.conllu: 356cf6876d525b5f23ae7536f86ed9e44df748143233f3c996748bd010f01232
    dep/GUM_court_carpet.conllu: 75adde58c02df92c0692e6a8546b22415b6bf3c78d5e452b5fa7509397b1f51e
    dep/GUM_court_insanity.conllu: 417abc45c15556266694cdb01f12f35b920caed280e96e007c0c13d8404b3739
    dep/GUM_court_loan.conllu: b764c0c58bcd9ceace10fcc15f46849a43c260a30060506c8b70dd9932747bed
multi30k:
  description: 31,014 image captions in English and German, tokenised
  credit: Elliott, Frank, Sima'an & Specia 2016; Flickr30k
  licence: none stated; treat as non-commercial
  url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/{name}
  files:
    tok/test_2016_flickr.lc.norm.tok.de: c6a33d39d48f9f510de147651316cd9d918e09ad0219df734a2f16b6baccacc4
    tok/test_2016_flickr.lc.norm.tok.en: 5b7f32627cf99eced828311b955dae9800bb52bc8b91cf8b6526829e605b29d2
    tok/train.lc.norm.tok.de: cb5a23529b65ec2061f1dc446192a9c37382b63cc75f81a0be59d34894b3a505
    tok/train.lc.norm.tok.en: 08925f8e0572bcd5a006702fc5fe20e2d77c6917d4eebd576fc20de6693c2119
    tok/val.lc.norm.tok.de: 97232bd273eceb7207f689527386a97e4be2616b18ada47576bdaf96c8ae1f00
    tok/val.lc.norm.tok.en: 46573ce391ae227f1c72f873392436a20ef18e0a6d518098cfbd70b77c8572ec
propbank_ewt:
  description: gold trees and semantic roles for EWT, without the words
  credit: the PropBank project, University of Colorado Boulder; English Web Treebank, LDC2012T13
  licence: CC BY-SA 4.0; the trees come from the LDC's treebank, so pass on no joined copy
  url: https://github.com/propbank/propbank-release/archive/4abade0b53ce4a181e1d98b3518101c1a44d395a.tar.gz
  files:
    propbank-release.tar.gz: null # GitHub does not promise the same bytes for an archive
albright_hayes:
  description: 4,253 English verbs in IPA with frequencies; 58 nonce verbs with human data
  credit: Albright & Hayes 2003; CELEX (Baayen et al.); IPA by Colin Wilson
  licence: none stated; derived from CELEX
  url: https://raw.githubusercontent.com/colincwilson/mingen/2c97f989cb1429839a62b4d2734a29afefb46c78/{name}
  files:
    albrighthayes2003/CELEXFull_ipa.tsv: 3d0300b757578800fa056f2b7757e615b437b29df555d82948050b1137ebef75
    albrighthayes2003/Wug_ipa.tsv: d6585d97c02e854a02d3049a44b54e1692e6a38702d22609ba23ffa8fcb2becf
kirov_cotterell:
  description: 4,039 English past tenses, and 26,120 inflected forms, in CELEX's transcription
  credit: Kirov & Cotterell 2018; CELEX (Baayen et al.)
  licence: none stated; derived from CELEX
  url: https://raw.githubusercontent.com/ckirov/RevisitPinkerAndPrince/5a1a1546021f92816ad799788a74b633bab2617e/{name}
  files:
    experiment_1/english_merged.txt: f2ea053897e73f4ce5adcb883207497ed248a40e8518f7fbefb93ebfde8dbc31
    experiment_2/english_merged.txt: 048f63b393823199853ba320d00262bd9b34e83c87ab325d75f02c35379fa28c
sigmorphon2022:
  description: English past tenses in spelling, with training sets of 100 to 1,000
  credit: the organisers of the SIGMORPHON 2022 shared task
  licence: none stated; derived from UniMorph (CC BY-SA 3.0)
  url: https://raw.githubusercontent.com/sigmorphon/2022InflectionST/e96ceb622317930741913ecf3c31604a00aa44a6/{name}
  files:
    part2/eng.dev: 6808d80b7e687794146c48df17a1348c817733c74e37aac7ab8ddc3a836974ef
    part2/eng.gold: e3aa7b23548885277dd28863f47cc011d9b93c406f8f6f0970e6ee1a12747e05
    part2/eng_100.train: c236f458373e948130ea68bb917b5ca99d5922eb221c80f337f37cb784140929
    part2/eng_1000.train: fefc60627729f7c9925601bd5e1fe5c3964e532f8deb1cc0d27001fec69946b7
    part2/eng_200.train: 83776a62feb12c6a742e5211a3ba7b2200dbbd386aa19ce9f17a852486c7eaf4
    part2/eng_300.train: f9022b829ef9e656617f8d232efba2f9fe1d91f96515b3b715363e32fba5f211
    part2/eng_400.train: d8923aa621b440aeae490a1d0ff393047eacdcaae65b155c156847fe378ee759
    part2/eng_500.train: 25a9995b539a676805e7b6b23273797f5e466e286ded20ee8a1a975907ce37f3
    part2/eng_600.train: c111c119ba6f2fb2a92b9828219e672ca1c16c645634ade19d467115eb332bb1
    part2/eng_700.train: 2db57ba5e2b713b917c3ba1339517c545021b3367110072e2d8bfd17f32bc0a5
    part2/eng_800.train: 89be133ff9fc319f3e179a523daad11efed02ec43aa00c7d50be5430fbad3e23
    part2/eng_900.train: 880666270fab1235b32cf7618b8652dac5d61d29f48339614d0380184f37b995
scan:
  description: SCAN's random split; the others are generated
  credit: Lake & Baroni 2018
  licence: BSD
  url: https://raw.githubusercontent.com/brendenlake/SCAN/c4b756cbc010d75c912f16c42c8f15dc6b7e6c8f/{name}
  files:
    simple_split/tasks_test_simple.txt: 1fe1c8f5a19d0dc40e41bab94278f45f66f3dc415a978bd29855a23440610fc6
    simple_split/tasks_train_simple.txt: 941bb8a088c5f53ceff12fde902dc008933cf0c4203cc672c47b5f79d73262dd
scan_mcd:
  description: SCAN's three splits of maximum compound divergence
  credit: Keysers et al. 2020
  licence: BSD, as SCAN
  url: https://raw.githubusercontent.com/SegwangKim/SCAN/9da9c8af84509a66e10dfbdfefb3d1e83f3d0bea/{name}
  files:
    mcd_split/tasks_test_mcd1.txt: 3f447ddb0154f72ea8149d33ff18e3ccd16f639842d86936eb73d214e2b18deb
    mcd_split/tasks_test_mcd2.txt: d11596d89367d6e827659a1e69abc377dd67cbf5622f7c949807b4d4120ccfed
    mcd_split/tasks_test_mcd3.txt: 329c37df660295c7cc2725e838dbe3ac22f4ce2d7d7804135c94a82bb4dbf956
    mcd_split/tasks_train_mcd1.txt: ed923d807d0d5892b58728f57872e935029368c03fc21b6748b41b7e1e20edfe
    mcd_split/tasks_train_mcd2.txt: 7e771bd0f8abe0867ededffba39136ead7a73259149952af65d66c106e2b2602
    mcd_split/tasks_train_mcd3.txt: 06975756776dd2916c25db0f80d06cc4678a708fd72adbfc18384b2bdc9301cb
cfq:
  description: the split MCD1 of CFQ, as text
  credit: Keysers et al. 2020
  licence: CC BY 4.0
  url: https://raw.githubusercontent.com/thousfeet/LEAR/e26c9d875c593de6e2e51b9d66f65c6f07be9575/{name}
  files:
    CFQ_experiment/cfq_data.zip: 23f530a385014d0a390f6bfc5e331abead3efb2c1586a911a9535e48dc22c4b5
cogs:
  description: COGS, with the generalization set as first released
  credit: Kim & Linzen 2020
  licence: MIT
  url: https://raw.githubusercontent.com/thousfeet/LEAR/e26c9d875c593de6e2e51b9d66f65c6f07be9575/{name}
  files:
    COGS_experiment/cogs_data.zip: 57fb1253fc2c2c155ba3767ba37fa17918b967a8380d9d65a8af907ad99bbd42
