# A questionnaire scale. For several scales, repeat all of this under a line of three dashes.
# `fastscore evaluate questionnaire.yaml answers.xlsx` gives Cronbach's alpha and the item-rest correlations.
version: 1
name: questionnaire
description: A blank card. The sum of answers, with a reverse-keyed one, prorated where one is left out.
inputs:                          # an answer outside the range leaves the row unscored
  - {columns: [q1, q2, q3, q4], min: 1, max: 5, missing_values: [99]}
items:
  q1: {}                         # the answer as it stands
  q2: {reverse: true}            # min + max - answer
  q3: {}
  q4: {}
total: {method: prorated, min_items: 3}    # or mean; without this line, a sum that needs every answer
