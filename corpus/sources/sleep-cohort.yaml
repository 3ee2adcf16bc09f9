title: "Evening light and sleep duration in office workers: a cohort study"
journal: Synthetic Health Reports 7
running_title: Original research
tags: [two-column, medicine]
style: {columns: 2, page: [595, 791], margin: 48, size: 10, label_alone: true, footer: "Page # of 2"}
abstract: >-
  Abstract. We measured light and sleep with wrist sensors in 1,204 office workers for two weeks. Those in the
  brightest homes slept about twenty minutes less each night, and more often slept under six hours. The
  association remained after adjustment for age, caffeine and commuting. This paper is synthetic: its text
  and numbers were invented to test software that reads documents, and it is no medical evidence.
body:
  - heading: Background
  - >-
    Light in the evening delays the internal clock under laboratory conditions. It is less certain that the
    ordinary lighting of homes is strong enough to matter, since people who keep their lamps on late differ in
    many other respects from people who do not. Questionnaires cannot settle the matter, because recollections
    of both brightness and bedtime are unreliable.
  - heading: Methods
  - subheading: Participants
  - >-
    Employees of fourteen organisations were invited by letter. We excluded those who worked at night and
    those who returned fewer than five complete nights of recording (Fig. 1). Everyone who remained was
    assigned to the dim or the bright group by the median illuminance in the three hours before bed.
  - figure: Fig. 1
    title: Flow of participants through the study.
    drawing: participants
  - subheading: Outcomes
  - >-
    The outcomes were defined before any recording was examined, and are set out in Table 1. Analysts did not
    know the group to which a participant belonged while they cleaned the sensor data. Nights on which the
    device was removed for more than an hour were discarded.
  - table: Table 1
    title: Outcomes and their definitions
    tags: [gridded, wrapped-text]
    rules: grid
    align: lll
    widths: [2, 4, 2]
    rows: |
      Outcome        | Definition                                                       | Source
      Sleep duration | Minutes scored as sleep between lying down and finally getting up | Wrist sensor
      Short sleep    | Mean duration under six hours on working days                    | Wrist sensor
      Late onset     | Falling asleep after midnight on at least half of all nights     | Sensor and diary
      Sleepiness     | A score of 11 or more out of 24                                  | Survey
  - heading: Results
  - >-
    The two groups were alike in most respects, although participants with bright homes were somewhat younger
    and drank more coffee (Table 2). The median participant contributed twelve nights. Recording was equally
    complete in both groups and in every season of the year.
  - table: Table 2
    title: Characteristics of the participants
    tags: [three-rule, section-rows, footnotes]
    notes: Values are n (%) unless stated. BMI, body mass index; SD, standard deviation. ^{a} Missing for 18
      participants.
    rows: |
      Characteristic     | Dim // (n = 602) | Bright // (n = 602) | P
      Age, mean (SD)     | 43.1 (10.2)      | 40.6 (10.9)         | <0.001
      BMI, kg/m^{2}      | 25.4             | 25.8                | 0.11
      Sex
      ~Female            | 319 (53.0)       | 301 (50.0)          | 0.30
      ~Male              | 283 (47.0)       | 301 (50.0)          |
      Coffee, cups a day
      ~None              | 114 (18.9)       | 84 (14.0)           | 0.004
      ~1–2               | 331 (55.0)       | 313 (52.0)          |
      ~≥3                | 157 (26.1)       | 205 (34.1)          |
      Commute^{a}
      ~Under 30 min      | 348 (58.6)       | 336 (56.8)          | 0.52
      ~30 min or more    | 246 (41.4)       | 256 (43.2)          |
  - >-
    Mean sleep duration was 412 minutes in the dim group and 391 minutes in the bright group. Most of the
    difference arose from later bedtimes, for the hour of waking was fixed by work. Adjustment weakened the
    associations slightly but did not remove them (Table 3).
  - table: Table 3
    title: Odds ratios for bright against dim evenings
    tags: [shaded, footnotes]
    rules: shaded
    notes: CI, confidence interval. Adjusted for age, sex, coffee and commute.
    rows: |
      Outcome     | Crude (95% CI)   | Adjusted (95% CI)
      Short sleep | 1.72 (1.28–2.31) | 1.58 (1.16–2.15)
      Late onset  | 2.10 (1.63–2.70) | 1.87 (1.44–2.43)
      Sleepiness  | 1.24 (0.95–1.62) | 1.15 (0.87–1.52)
  - >-
    The pattern was similar in summer and winter, and among people who lived alone. It was weaker at weekends,
    when participants could compensate for a late night by rising later (Table 4).
  - table: Table 4
    title: Minutes of sleep by day of the week
    tags: [unruled]
    rules: none
    align: lrrr
    rows: |
      Night              | Dim | Bright | Difference
      Sunday             | 398 | 371    | −27
      Monday to Thursday | 401 | 377    | −24
      Friday             | 436 | 425    | −11
      Saturday           | 447 | 439    | −8
  - heading: Discussion
  - >-
    Ordinary domestic lighting was associated with a loss of sleep that, although modest on any single night,
    adds up to more than two hours a week. The study has limitations that counsel caution:
  - list:
      - A sensor on the wrist does not receive the same light as the eye, and sleeves sometimes covered it.
      - People who cannot sleep may switch the lights on, which would reverse the direction of cause.
      - All participants had regular daytime employment.
  - heading: Conclusion
  - >-
    A randomised trial of dimmer lamps would be inexpensive and harmless, and these observations are
    encouraging enough to justify one.
