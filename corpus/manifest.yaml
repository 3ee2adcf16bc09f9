schema_version: 1
description: Synthetic papers, written by typeset.py.
documents:
- pdf: papers/bus-fares.pdf
  truth: papers/bus-fares.json
  tags: [one-column, economics]
- pdf: papers/mulch-trial.pdf
  truth: papers/mulch-trial.json
  tags: [two-column, agronomy]
- pdf: papers/nickel-coatings.pdf
  truth: papers/nickel-coatings.json
  tags: [one-column, materials]
- pdf: papers/pond-survey.pdf
  truth: papers/pond-survey.json
  tags: [one-column, ecology]
- pdf: papers/sleep-cohort.pdf
  truth: papers/sleep-cohort.json
  tags: [two-column, medicine]
- pdf: papers/tile-cache.pdf
  truth: papers/tile-cache.json
  tags: [two-column, computing]
