title: Grain growth and hardness of annealed nickel–tungsten coatings
journal: Synthetic Materials Letters 3
running_title: Annealed Ni–W coatings
tags: [one-column, materials]
style: {page: [482, 680], margin: 54, size: 10, bold_headers: false}
abstract: >-
  Abstract. Electroplated coatings owe their hardness to very small grains, which coarsen when heated. We
  annealed fifty-six specimens and found that tungsten postpones this softening by about two hundred degrees.
  This paper is synthetic: its text and numbers were invented to test software that reads documents.
body:
  - heading: 1 Experiment
  - >-
    Coatings were deposited on polished copper from the three baths of Tab. 1, then sealed in argon and held
    at temperature for an hour. Grain sizes were measured by the intercept method on etched sections such as
    the one in Figure 1.
  - table: Tab. 1
    title: Composition of the plating baths, in moles per litre.
    tags: [three-rule, caption-below, symbols]
    caption_below: true
    rows: |
      Bath | NiSO_{4} | Na_{2}WO_{4} | NH_{4}Cl | pH  | T (°C)
      A    | 0.06     | –            | 0.50     | 8.5 | 60
      B    | 0.06     | 0.07         | 0.50     | 8.5 | 70
      C    | 0.06     | 0.14         | 0.50     | 8.8 | 75
  - figure: Figure 1
    title: An etched section of a coating from bath A. The field is 3 µm wide.
    drawing: grains
  - heading: 2 Results
  - >-
    The grains remained equiaxed as they grew (Figure 2), and hardness fell with the inverse square root of
    their diameter,
  - equation: (1)
    typst: H = H_0 + k / sqrt(d)
    latex: H = H_0 + \frac{k}{\sqrt{d}}
  - figure: Figure 2
    title: Coatings from bath B after an hour at (a) 400 °C, (b) 600 °C and (c) 800 °C.
    drawing: annealed
  - >-
    The fitted constants in Tab. 2 show that tungsten raises the activation energy of growth, as expected if
    it gathers at the boundaries and pins them. The measurements of every specimen are listed in Tab. S1.
  - table: Tab. 2
    title: Constants of the hardness and growth laws.
    tags: [unruled, caption-below, symbols]
    rules: none
    caption_below: true
    rows: |
      Bath | H_{0} (GPa) | Q (kJ/mol) | D_{0} (m^{2}/s) | χ^{2}
      A    | 1.21 ± 0.08 | 118        | 3.2 × 10^{−9}   | 1.04
      B    | 1.94 ± 0.11 | 187        | 7.5 × 10^{−8}   | 0.92
      C    | 2.36 ± 0.15 | 231        | 1.1 × 10^{−6}   | 1.31
  - heading: 3 Conclusion
  - >-
    A coating from the richest bath keeps most of its hardness up to 600 °C. Above that temperature a brittle
    second phase precipitates and the residual stress changes sign, so further tungsten is unlikely to help.
  - table: Tab. S1
    title: Measurements of all specimens.
    tags: [three-rule, small-print, full-page]
    place: page
    size: 6
    padding: 0.43
    align: lcrrrrrrr
    rows: |
      Specimen | Bath | Anneal (°C) | W (at.%) | Thickness (µm) | Grain (nm) | Hardness (GPa) | Stress (MPa) | Wear (mg)
      S01 | A | 100 | 0.0 | 18.6 | 27 | 4.84 | 244 | 0.536
      S02 | A | 140 | 0.0 | 28.8 | 26 | 4.90 | 238 | 0.472
      S03 | A | 180 | 0.0 | 21.4 | 32 | 4.58 | 212 | 0.513
      S04 | A | 220 | 0.0 | 29.6 | 31 | 4.61 | 198 | 0.518
      S05 | A | 260 | 0.0 | 21.4 | 34 | 4.47 | 178 | 0.577
      S06 | A | 300 | 0.0 | 31.0 | 40 | 4.22 | 167 | 0.586
      S07 | A | 340 | 0.0 | 30.6 | 54 | 3.80 | 115 | 0.694
      S08 | A | 380 | 0.0 | 21.0 | 63 | 3.61 | 86 | 0.761
      S09 | A | 420 | 0.0 | 22.7 | 85 | 3.27 | 74 | 0.836
      S10 | A | 460 | 0.0 | 27.2 | 111 | 3.01 | 44 | 0.952
      S11 | A | 500 | 0.0 | 31.4 | 140 | 2.81 | 93 | 1.112
      S12 | A | 540 | 0.0 | 30.6 | 206 | 2.53 | 51 | 1.120
      S13 | A | 580 | 0.0 | 18.8 | 302 | 2.30 | 21 | 1.457
      S14 | A | 620 | 0.0 | 21.1 | 418 | 2.14 | 10 | 1.498
      S15 | A | 660 | 0.0 | 30.3 | 614 | 1.98 | −9 | 2.090
      S16 | A | 700 | 0.0 | 30.3 | 882 | 1.85 | −32 | 2.189
      S17 | A | 740 | 0.0 | 30.5 | 1,244 | 1.75 | −72 | 2.732
      S18 | A | 780 | 0.0 | 26.3 | 1,650 | 1.68 | −116 | 3.079
      S19 | A | 820 | 0.0 | 19.9 | 2,708 | 1.58 | −136 | 3.873
      S20 | B | 100 | 8.7 | 29.6 | 14 | 6.95 | 281 | 0.335
      S21 | B | 140 | 8.3 | 29.0 | 16 | 6.73 | 232 | 0.379
      S22 | B | 180 | 8.1 | 19.6 | 17 | 6.55 | 229 | 0.403
      S23 | B | 220 | 8.4 | 24.1 | 17 | 6.51 | 215 | 0.362
      S24 | B | 260 | 8.1 | 22.2 | 18 | 6.43 | 151 | 0.430
      S25 | B | 300 | 8.7 | 20.3 | 18 | 6.45 | 162 | 0.373
      S26 | B | 340 | 8.3 | 25.6 | 19 | 6.26 | 125 | 0.451
      S27 | B | 380 | 8.0 | 22.4 | 22 | 5.99 | 92 | 0.461
      S28 | B | 420 | 8.0 | 21.4 | 24 | 5.80 | 86 | 0.494
      S29 | B | 460 | 8.6 | 31.8 | 28 | 5.53 | 52 | 0.504
      S30 | B | 500 | 8.7 | 24.5 | 34 | 5.20 | 31 | 0.582
      S31 | B | 540 | 8.7 | 29.0 | 43 | 4.84 | 14 | 0.555
      S32 | B | 580 | 8.3 | 27.3 | 60 | 4.39 | −4 | 0.643
      S33 | B | 620 | 8.1 | 29.3 | 73 | 4.16 | 5 | 0.739
      S34 | B | 660 | 8.3 | 26.7 | 108 | 3.77 | 2 | 0.830
      S35 | B | 700 | 8.8 | 20.5 | 147 | 3.51 | −63 | 0.998
      S36 | B | 740 | 8.0 | 31.3 | 197 | 3.29 | −88 | 1.264
      S37 | B | 780 | 8.7 | 31.3 | 315 | 3.01 | −83 | 1.463
      S38 | B | 820 | 8.8 | 28.6 | 440 | 2.85 | −96 | 1.861
      S39 | C | 100 | 15.4 | 27.5 | 9 | 8.83 | 257 | 0.309
      S40 | C | 140 | 15.9 | 23.7 | 9 | 8.72 | 212 | 0.300
      S41 | C | 180 | 15.5 | 22.3 | 10 | 8.44 | 218 | 0.314
      S42 | C | 220 | 15.8 | 23.6 | 10 | 8.37 | 211 | 0.304
      S43 | C | 260 | 14.9 | 23.8 | 10 | 8.39 | 186 | 0.312
      S44 | C | 300 | 15.4 | 23.1 | 10 | 8.36 | 155 | 0.338
      S45 | C | 340 | 14.7 | 18.9 | 10 | 8.29 | 186 | 0.340
      S46 | C | 380 | 14.9 | 19.3 | 11 | 8.15 | 104 | 0.305
      S47 | C | 420 | 15.9 | 30.5 | 11 | 8.11 | 93 | 0.306
      S48 | C | 460 | 15.9 | 20.3 | 12 | 7.82 | 61 | 0.358
      S49 | C | 500 | 15.3 | 31.4 | 14 | 7.36 | 48 | 0.341
      S50 | C | 540 | 14.5 | 22.4 | 16 | 7.18 | 51 | 0.349
      S51 | C | 580 | 15.9 | 22.0 | 19 | 6.76 | 30 | 0.430
      S52 | C | 620 | 15.9 | 30.3 | 25 | 6.12 | −30 | 0.493
      S53 | C | 660 | 15.5 | 28.1 | 33 | 5.69 | −53 | 0.491
      S54 | C | 700 | 15.2 | 18.9 | 45 | 5.19 | −61 | 0.571
      S55 | C | 740 | 14.8 | 23.5 | 62 | 4.77 | −90 | 0.681
      S56 | C | 780 | 15.1 | 18.4 | 81 | 4.47 | −128 | 0.854
