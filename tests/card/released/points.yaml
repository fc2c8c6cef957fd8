version: 1
name: points
items:
  age:
    cuts: [24, 30, 34, 40, 52]
    points: [-18, -9, -4, 1, 6, 12]
    missing_points: 1
  housing:
    levels:
    - {values: [own], points: 6}
    - {values: [rent], points: -5}
    - {values: [other], points: -8}
    other_points: 0
    missing_points: 0
intercept: 527
prediction: {link: logit, intercept: 16.8823924114, slope: -0.034657359028}
reasons: below
fit:
  method: points
  target: defaulted
  event: "1"
  rows: 1000
  settings:
    max_bins: 6
    min_bin_share: 0.03
    monotonic: auto
    base_score: 600
    base_odds: 50
    pdo: 20
    baseline: best
  items:
    age:
      iv: 0.110493
      rows: [45, 194, 168, 218, 244, 131, 0]
      events: [17, 48, 38, 45, 41, 16, 0]
      woe: [-0.856341, -0.242927, -0.125384, -0.00870303, 0.244302, 0.617011, 0]
      bin_iv: [0.0408532, 0.0122674, 0.00273886, 1.65543e-05, 0.0135211, 0.0410962, 0]
    housing:
      iv: 0.0615431
      rows: [482, 427, 91, 0, 0]
      events: [79, 102, 24, 0, 0]
      woe: [0.274157, -0.19648, -0.328693, 0, 0]
      bin_iv: [0.0333244, 0.0174387, 0.01078, 0, 0]
  counts:
    rows: 1000
    score:
      rows: [1000, 0, 0]
      spread:
        values: [501.0, 504.0, 510.0, 513.0, 515.0, 518.0, 520.0, 523.0, 524.0, 525.0, 528.0, 529.0, 531.0, 534.0, 539.0,
          545.0]
        rows: [5, 14, 9, 91, 45, 81, 25, 90, 94, 21, 95, 68, 12, 159, 128, 63, 0]
    items:
      age: {rows: [45, 194, 168, 218, 244, 131, 0, 0]}
      housing: {rows: [482, 427, 91, 0, 0, 0]}
  rules_hash: ab7de81de7420de46f45ab52a788cf5e
