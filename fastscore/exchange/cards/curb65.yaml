# For adults assessed in hospital. It supports clinical judgement; this file is not a medical device.
# Thresholds and bands were checked against GPnotebook's summary of the NICE and British Thoracic Society guidance:
# https://gpnotebook.com/pages/respiratory-and-chest-medicine/curb65-score-for-mortality-risk-assessment-of-community-acquired-pneumonia-cap-when-assessed-in-hospital-setting
version: 1
name: curb65
description: CURB-65, the risk of death in community-acquired pneumonia (0 to 5).
inputs:
  - {columns: [urea_mmol_l], min: 0, max: 200}
  - {columns: [respiratory_rate], min: 0, max: 120}
  - {columns: [systolic, diastolic], min: 0, max: 350}
  - {columns: [age], min: 0, max: 125}
items:
  confusion:
    when: confusion              # true or 1: newly disoriented, or an Abbreviated Mental Test score of 8 or less
  urea:
    when: urea_mmol_l > 7        # mmol/L, not mg/dL
  respiratory_rate:
    when: respiratory_rate >= 30 # a minute
  blood_pressure:
    when: systolic < 90 or diastolic <= 60   # mmHg
  age:
    when: age >= 65
bands: {cuts: [2, 3], labels: [low, intermediate, high]}
