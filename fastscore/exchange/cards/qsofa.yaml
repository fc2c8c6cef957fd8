# From the Sepsis-3 definitions, for adults with a suspected infection.
# It supports clinical judgement; this file is not a medical device.
# Thresholds were checked against https://brundagegroup.com/tips/sepsis-3/
# and the cut at 2 also against https://pmc.ncbi.nlm.nih.gov/articles/PMC6859245
version: 1
name: qsofa
description: qSOFA, a bedside prompt to look for sepsis (0 to 3).
inputs:
  - {columns: [respiratory_rate], min: 0, max: 120}
  - {columns: [systolic], min: 0, max: 350}
items:
  respiratory_rate:
    when: respiratory_rate >= 22 # a minute
  mentation:
    when: altered_mentation      # true or 1
  systolic:
    when: systolic <= 100        # mmHg
bands: {cuts: [2], labels: [negative, positive]}
