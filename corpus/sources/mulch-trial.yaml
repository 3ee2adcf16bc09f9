title: Straw and wood-chip mulches slow the drying of a sandy loam
journal: Synthetic Field Studies 12 (1)
running_title: Mulch and soil water
tags: [two-column, agronomy]
style: {columns: 2, page: [595, 842], margin: 52, size: 10}
abstract: >-
  Abstract. Growers on light soils irrigate often, and much of that water leaves again through the surface
  before any root reaches it. We compared bare soil with two organic mulches on thirty-six plots over two
  summers. Both mulches lowered evaporation, and wood chip kept the topsoil moist for almost twice as long as
  bare ground. Yield rose only in the drier year. This paper is synthetic: its text and numbers were invented
  to test software that reads documents.
body:
  - heading: 1. Introduction
  - >-
    A sandy loam holds little water, and what it holds lies close to the surface. Between two irrigations the
    upper layer passes from field capacity to near the wilting point, so that shallow-rooted vegetables spend
    part of every week under stress. Covering the ground is an old remedy, but the materials differ widely in
    price, in persistence and in the labour needed to spread them.
  - >-
    Earlier comparisons were mostly made in containers, where the walls warm the soil and drainage is
    unrepresentative. We therefore worked in the open field, and asked three questions:
  - list:
      - How much evaporation does each mulch prevent in the fortnight after an irrigation?
      - Does the benefit reach below the cultivated layer?
      - Is the water that is saved turned into marketable yield?
  - heading: 2. Materials and methods
  - subheading: 2.1 Site and soil
  - >-
    The experiment occupied a level terrace that had carried cereals for the previous six seasons. Before
    planting we opened four pits and sampled each horizon separately. Table 1 shows that the profile becomes
    coarser and poorer in organic carbon with depth.
  - table: Table 1.
    title: Properties of the soil before planting.
    tags: [three-rule]
    rows: |
      Depth (cm) | Sand (%) | Clay (%) | pH  | Density (g cm^{−3})
      0–10       | 64.2     | 11.8     | 6.4 | 1.32
      10–20      | 65.0     | 11.1     | 6.5 | 1.41
      20–40      | 68.7     | 9.6      | 6.7 | 1.48
      40–60      | 73.9     | 7.4      | 6.9 | 1.55
      60–90      | 81.3     | 4.9      | 7.2 | 1.59
  - subheading: 2.2 Measurements
  - >-
    Plots measured four metres by six and were arranged in randomised blocks. Capacitance probes recorded the
    water content every hour at three depths, and small lysimeters were weighed each morning. Cumulative loss
    was described by a saturating curve,
  - equation: (1)
    typst: E(t) = E_max (1 - e^(-k t))
    latex: E(t) = E_{\max} (1 - e^{-kt})
  - >-
    in which the rate constant expresses how quickly the surface dries. The curve was fitted to every plot
    separately, and the estimates were then compared between treatments by analysis of variance.
  - heading: 3. Results
  - >-
    Bare plots lost half of their eventual total within five days, whereas covered plots dried at a nearly
    constant and much lower rate (Figure 1). The difference between the two mulches was small at first and
    widened as the straw settled and began to decompose.
  - figure: Figure 1.
    title: Cumulative evaporation after an irrigation of 40 mm, averaged over both summers.
    drawing: drying
  - >-
    The effect on stored water was greatest in the uppermost layer and could still be detected at forty
    centimetres (Table 2). In the second summer, which had a third less rain, every contrast was larger. Soil
    under wood chip was also cooler in the afternoon, by about three degrees, which may itself have reduced
    the respiration of roots and microorganisms.
  - table: Table 2.
    title: Volumetric water content (%) seven days after irrigation, by depth and year.
    tags: [three-rule, stacked-header, footnotes]
    place: wide
    header_rows: 2
    notes: Values are means ± standard deviations of twelve plots. Within a column, means that share a letter do
      not differ at the 5% level.
    rows: |
      Treatment | First summer   | <              | <              | Second summer  | <              | <
      ^         | 10 cm          | 20 cm          | 40 cm          | 10 cm          | 20 cm          | 40 cm
      Bare soil | 11.2 ± 1.4^{a} | 14.6 ± 1.1^{a} | 16.0 ± 0.9^{a} | 8.7 ± 1.6^{a}  | 12.3 ± 1.2^{a} | 14.1 ± 1.0^{a}
      Straw     | 16.8 ± 1.2^{b} | 17.5 ± 1.0^{b} | 16.9 ± 0.8^{a} | 15.1 ± 1.3^{b} | 16.2 ± 0.9^{b} | 15.8 ± 1.1^{b}
      Wood chip | 18.9 ± 0.9^{c} | 18.4 ± 1.3^{b} | 17.7 ± 0.7^{b} | 17.6 ± 1.1^{c} | 17.3 ± 1.4^{b} | 16.5 ± 0.6^{b}
  - >-
    Yield followed the water only when water was short. In the first summer the three treatments were
    indistinguishable; in the second, mulched plots produced about a fifth more, and fewer of their roots were
    rejected for splitting (Table 3).
  - table: Table 3.
    title: Carrot yield and water productivity.
    tags: [three-rule, merged-cells, footnotes]
    align: llrr
    notes: ^{†} Marketable yield per cubic metre of rain and irrigation.
    rows: |
      Summer | Treatment | Yield (t/ha) | Productivity^{†}
      First  | Bare soil | 48.3         | 11.6
      ^      | Straw     | 49.9         | 12.0
      ^      | Wood chip | 47.5         | 11.4
      Second | Bare soil | 36.1         | 9.8
      ^      | Straw     | 43.4         | 11.7
      ^      | Wood chip | 44.2         | 12.1
  - heading: 4. Discussion
  - >-
    Both materials did what was expected of them, and the choice between them is mainly economic. Straw is
    cheap and disappears by the following spring. Wood chip costs three times as much but survives for several
    seasons, provided that it is raked aside before cultivation and not ploughed in, where it would immobilise
    nitrogen.
  - >-
    Two summers are too few to say how often a mulch repays its cost. The weather record for the district
    suggests that a season as dry as our second one comes about every third year. A longer experiment should
    also follow slugs and weeds, which we noticed but did not count.
