# Lip and others (2010). It supports clinical judgement; this file is not a medical device.
# Points were checked against the notes to https://pmc.ncbi.nlm.nih.gov/articles/PMC4276003/table/table2
# and against https://www.livingwithaf.com.hk/en/scoring-system
# There are no bands: the score at which to treat depends on the guideline and on sex.
version: 1
name: cha2ds2_vasc
description: CHA2DS2-VASc, the risk of stroke in atrial fibrillation (0 to 9).
inputs:
  - {columns: [age], min: 0, max: 125}
items:                           # the conditions read true/false or 1/0 columns
  heart_failure: {when: heart_failure}
  hypertension: {when: hypertension}
  age: {cuts: [65, 75], points: [0, 1, 2]}
  diabetes: {when: diabetes}
  stroke: {when: stroke, points: 2, description: An earlier stroke or transient ischaemic attack}
  vascular_disease: {when: vascular_disease, description: "Myocardial infarction, peripheral arterial disease or aortic plaque"}
  sex: {levels: {female: 1, male: 0}}
