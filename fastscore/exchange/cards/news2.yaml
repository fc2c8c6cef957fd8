# Royal College of Physicians. National Early Warning Score (NEWS) 2. London: RCP, 2017. Free of copyright restriction.
# For ages 16 and over, not in pregnancy. It supports clinical judgement; this file is not a medical device.
# Points were checked against a copy of the report's Chart 1:
# https://scribd.com/document/584338409/NEWS2-Chart-1-The-NEWS-scoring-system-0-0
# and against https://glama.ai/mcp/connectors/com.magentlab/magent/tools/news2 (oxygen saturation, temperature).
# Bands were checked against the README of https://github.com/kscarlett/news2
# The chart lists whole numbers, and tenths of a degree: round readings that way first.
version: 1
name: news2
description: NEWS2, early warning of acute illness in adults (0 to 20).
inputs:
  - {columns: [respiratory_rate], min: 0, max: 120}
  - {columns: [systolic, pulse], min: 0, max: 350}
  - {columns: [temperature], min: 10, max: 47}    # so a reading in Fahrenheit is refused
  - {columns: [spo2], min: 0, max: 100}
  - {columns: [spo2_scale], values: [1, 2]}    # 2 only where prescribed for hypercapnic respiratory failure
items:                           # with `closed: right`, each cut is the top of its bin
  respiratory_rate: {cuts: [8, 11, 20, 24], closed: right, points: [3, 1, 0, 2, 3]}
  spo2:
    cases:                       # the first that holds decides
      - {when: spo2_scale = 1 and spo2 <= 91, points: 3}
      - {when: spo2_scale = 1 and spo2 <= 93, points: 2}
      - {when: spo2_scale = 1 and spo2 <= 95, points: 1}
      - {when: spo2_scale = 1 and spo2 > 95, points: 0}
      - {when: spo2 <= 83, points: 3}
      - {when: spo2 <= 85, points: 2}
      - {when: spo2 <= 87, points: 1}
      - {when: spo2 <= 92 or not on_oxygen, points: 0}
      - {when: spo2 <= 94, points: 1}
      - {when: spo2 <= 96, points: 2}
    other_points: 3
  oxygen: {when: on_oxygen, points: 2}         # true or 1
  systolic: {cuts: [90, 100, 110, 219], closed: right, points: [3, 2, 1, 0, 3]}
  pulse: {cuts: [40, 50, 90, 110, 130], closed: right, points: [3, 1, 0, 1, 2, 3]}
  consciousness:                 # Alert; new Confusion; responds to Voice; to Pain; Unresponsive
    levels:
      - {values: [A], points: 0}
      - {values: [C, V, P, U], points: 3}
  temperature: {cuts: [35, 36, 38, 39], closed: right, points: [3, 1, 0, 1, 2]}   # Celsius
bands:
  cases:
    - {when: score >= 7, label: high}
    - {when: score >= 5, label: medium}
    - when: >-
        points_respiratory_rate = 3 or points_spo2 = 3 or points_systolic = 3
        or points_pulse = 3 or points_consciousness = 3 or points_temperature = 3
      label: low-medium
  other_label: low
