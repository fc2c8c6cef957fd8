# The 50-item Big Five markers of the International Personality Item Pool (Goldberg 1992), in the public domain.
# Five cards, which `fastscore run` scores in one pass. Columns q1 to q50 follow the order of IPIP's sample
# questionnaire, from 1 ("very inaccurate") to 5 ("very accurate"). Each scale needs all ten of its answers.
# The key was checked against the copy of that questionnaire, and of IPIP's scoring instructions, in
# https://github.com/tomwhartung/five_factor_model (my-questionnaires/1-ipip-50_item_sample)
version: 1
name: extraversion
description: IPIP Big Five markers, extraversion (10 to 50).
inputs:
  - columns: [q1, q6, q11, q16, q21, q26, q31, q36, q41, q46]
    values: [1, 2, 3, 4, 5]
    labels: {Very inaccurate: 1, Moderately inaccurate: 2, Neither accurate nor inaccurate: 3,
             Neither inaccurate nor accurate: 3, Moderately accurate: 4, Very accurate: 5}
items:
  q1: {}
  q6: {reverse: true}
  q11: {}
  q16: {reverse: true}
  q21: {}
  q26: {reverse: true}
  q31: {}
  q36: {reverse: true}
  q41: {}
  q46: {reverse: true}
---
version: 1
name: agreeableness
description: IPIP Big Five markers, agreeableness (10 to 50).
inputs:
  - columns: [q2, q7, q12, q17, q22, q27, q32, q37, q42, q47]
    values: [1, 2, 3, 4, 5]
    labels: {Very inaccurate: 1, Moderately inaccurate: 2, Neither accurate nor inaccurate: 3,
             Neither inaccurate nor accurate: 3, Moderately accurate: 4, Very accurate: 5}
items:
  q2: {reverse: true}
  q7: {}
  q12: {reverse: true}
  q17: {}
  q22: {reverse: true}
  q27: {}
  q32: {reverse: true}
  q37: {}
  q42: {}
  q47: {}
---
version: 1
name: conscientiousness
description: IPIP Big Five markers, conscientiousness (10 to 50).
inputs:
  - columns: [q3, q8, q13, q18, q23, q28, q33, q38, q43, q48]
    values: [1, 2, 3, 4, 5]
    labels: {Very inaccurate: 1, Moderately inaccurate: 2, Neither accurate nor inaccurate: 3,
             Neither inaccurate nor accurate: 3, Moderately accurate: 4, Very accurate: 5}
items:
  q3: {}
  q8: {reverse: true}
  q13: {}
  q18: {reverse: true}
  q23: {}
  q28: {reverse: true}
  q33: {}
  q38: {reverse: true}
  q43: {}
  q48: {}
---
version: 1
name: emotional_stability
description: IPIP Big Five markers, emotional stability (10 to 50).
inputs:
  - columns: [q4, q9, q14, q19, q24, q29, q34, q39, q44, q49]
    values: [1, 2, 3, 4, 5]
    labels: {Very inaccurate: 1, Moderately inaccurate: 2, Neither accurate nor inaccurate: 3,
             Neither inaccurate nor accurate: 3, Moderately accurate: 4, Very accurate: 5}
items:
  q4: {reverse: true}
  q9: {}
  q14: {reverse: true}
  q19: {}
  q24: {reverse: true}
  q29: {reverse: true}
  q34: {reverse: true}
  q39: {reverse: true}
  q44: {reverse: true}
  q49: {reverse: true}
---
version: 1
name: intellect
description: IPIP Big Five markers, intellect (10 to 50).
inputs:
  - columns: [q5, q10, q15, q20, q25, q30, q35, q40, q45, q50]
    values: [1, 2, 3, 4, 5]
    labels: {Very inaccurate: 1, Moderately inaccurate: 2, Neither accurate nor inaccurate: 3,
             Neither inaccurate nor accurate: 3, Moderately accurate: 4, Very accurate: 5}
items:
  q5: {}
  q10: {reverse: true}
  q15: {}
  q20: {reverse: true}
  q25: {}
  q30: {reverse: true}
  q35: {}
  q40: {}
  q45: {}
  q50: {}
