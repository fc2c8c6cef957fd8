# Kroenke, Spitzer and Williams (2001). Its owner, Pfizer, asks for no permission to use it.
# A screening aid, not a diagnosis. Item 9 asks about self-harm: follow it up whatever the total.
# Answer codes and bands were checked against https://mindsanctuary.net/surveys/PHQ-9
# and the order of the items against https://gpmanual.com/mental-health
version: 1
name: phq9
description: PHQ-9, the severity of depressive symptoms (0 to 27).
inputs:
  - columns: [phq1, phq2, phq3, phq4, phq5, phq6, phq7, phq8, phq9]
    values: [0, 1, 2, 3]
    labels: {Not at all: 0, Several days: 1, More than half the days: 2, Nearly every day: 3}
items:                           # all nine must be answered
  phq1: {description: Interest}
  phq2: {description: Mood}
  phq3: {description: Sleep}
  phq4: {description: Energy}
  phq5: {description: Appetite}
  phq6: {description: Self-worth}
  phq7: {description: Concentration}
  phq8: {description: Slowness or restlessness}
  phq9: {description: Self-harm}
bands:
  cuts: [5, 10, 15, 20]
  labels: [minimal, mild, moderate, moderately severe, severe]
