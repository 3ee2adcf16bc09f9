title: "Who rides when the fare is halved? Evidence from a staggered reform"
journal: Synthetic Economic Papers, No. 41
running_title: Bus fares and ridership
tags: [one-column, economics]
style:
  {font: New Computer Modern, page: [612, 792], margin: 84, size: 10.5, centred_captions: true, bold_headers: false}
abstract: >-
  Abstract. A regional authority halved its bus fares one district at a time. Comparing districts before and
  after their turn, we find that boardings rose by about a sixth, almost entirely outside the rush hours.
  This paper is synthetic: its text and numbers were invented to test software that reads documents.
body:
  - heading: 1 Setting and data
  - >-
    Cheaper public transport is promoted as a way to take cars off the road and to help households with low
    incomes. Whether it does either depends on who responds. The reform that we study reached its districts in
    an order set by the replacement of ticket machines, which was unrelated to local demand. We observe every
    route in every month for four years; Table 1 describes the sample.
  - table: "Table 1:"
    title: Summary statistics for route-months
    tags: [three-rule]
    align: lrrrr
    rows: |
      Variable                  | Mean   | Std. dev. | Minimum | Maximum
      Monthly boardings         | 18,420 | 11,305    | 1,245   | 96,870
      Single fare               | 1.84   | 0.61      | 0.90    | 3.20
      Trips per weekday         | 46.3   | 22.8      | 6       | 148
      Change in fuel price (%)  | 0.4    | 3.7       | −11.2   | 9.5
      Households with no car (%) | 23.6  | 9.9       | 4.1     | 58.0
  - heading: 2 Empirical strategy
  - >-
    Our baseline specification relates the logarithm of boardings to an indicator for the reduced fare, with
    fixed effects for routes and for calendar months:
  - equation: (1)
    typst: ln y_(r t) = alpha_r + gamma_t + beta D_(r t) + epsilon_(r t)
    latex: \ln y_{rt} = \alpha_r + \gamma_t + \beta D_{rt} + \varepsilon_{rt}
  - >-
    The coefficient of interest is identified if early and late districts would otherwise have followed
    parallel paths. Standard errors are clustered by district throughout, because the treatment was assigned
    at that level. We probe the assumption in two ways:
  - list:
      - by adding a separate linear trend for every district, and
      - by moving each reform one year earlier, which should produce no effect.
    marker: "#."
  - heading: 3 Results
  - >-
    Table 2 reports the estimates. The response is stable as controls are added, and it is larger where fewer
    households own a car. Figure 1 shows that the additional passengers travel mainly in the middle of the
    day, when the buses have spare seats.
  - table: "Table 2:"
    title: The effect of the reduced fare on log boardings
    tags: [three-rule, stacked-header, standard-errors, symbols, footnotes]
    header_rows: 2
    padding: 0.3
    notes: "Notes: Standard errors in parentheses. ^{*} p < 0.10, ^{**} p < 0.05, ^{***} p < 0.01."
    rows: |2
                         | All routes  | <           | Urban       | Rural
                         | (1)         | (2)         | (3)         | (4)
      Reduced fare (β)   | 0.162^{***} | 0.154^{***} | 0.181^{***} | 0.097^{*}
                         | (0.031)     | (0.029)     | (0.036)     | (0.052)
      Fare × no car (δ)  |             | 0.043^{**}  | 0.051^{**}  | 0.012
                         |             | (0.018)     | (0.022)     | (0.034)
      Rainfall (λ)       | −0.008      | −0.011^{*}  | −0.006      | −0.024^{**}
                         | (0.006)     | (0.006)     | (0.007)     | (0.010)
      District trends    | No          | Yes         | Yes         | Yes
      Observations       | 10,272      | 10,272      | 7,104       | 3,168
      R^{2}              | 0.912       | 0.927       | 0.934       | 0.881
  - figure: "Figure 1:"
    title: Boardings per trip in the year before and the year after the reform
    drawing: boardings
  - >-
    The placebo reforms in Table 3 have no detectable effect. Table A.1 gives the estimates year by year for
    each district, none of which drives the result alone.
  - table: "Table 3:"
    title: Actual and placebo reforms
    tags: [three-rule, standard-errors, symbols]
    rows: |
      Timing          | Boardings              | Revenue                 | Car traffic
      Actual          | 0.154^{***} // (0.029) | −0.539^{***} // (0.033) | −0.007 // (0.012)
      One year early  | 0.009 // (0.027)       | 0.004 // (0.030)        | 0.002 // (0.011)
  - table: "Table A.1:"
    title: Boardings, revenue and service by district and year, as percentage changes on the year before
    tags: [three-rule, stacked-header, sideways, footnotes]
    place: sideways
    header_rows: 2
    align: lrrrrrrrrr
    notes: "Notes: Districts are listed in the order in which the reform reached them."
    rows: |
      District | Boardings | < | < | Revenue | < | < | Vehicle hours | < | <
      ^ | Year 2 | Year 3 | Year 4 | Year 2 | Year 3 | Year 4 | Year 2 | Year 3 | Year 4
      Harbour | 16.1 | 1.5 | −0.9 | −40.1 | 2.6 | 1.3 | 4.3 | −1.0 | 0.4
      Old Town | 14.2 | −1.7 | −0.2 | −40.4 | 1.3 | 1.6 | 5.4 | 1.6 | −2.1
      North Vale | 16.5 | −1.3 | −1.0 | −37.7 | −0.3 | −4.6 | 2.5 | −0.1 | −1.5
      Riverside | 13.7 | −1.3 | 0.2 | −42.1 | 0.5 | 4.9 | 0.8 | −0.9 | −0.1
      Airport | 3.0 | 14.2 | 3.9 | −3.0 | −43.6 | 0.2 | −1.0 | 1.1 | 1.0
      East Moor | 2.1 | 16.3 | −0.4 | 3.7 | −40.0 | −0.3 | 2.1 | 0.6 | 0.5
      University | 1.9 | 16.0 | −1.1 | 1.2 | −42.4 | −1.2 | −1.2 | 4.0 | −0.5
      Lakeside | 3.2 | 17.0 | −0.4 | 2.0 | −40.3 | 0.6 | −1.8 | 2.1 | 1.6
      South Downs | 1.5 | 2.8 | 19.7 | 1.3 | 5.2 | −44.8 | −0.1 | −3.5 | 3.2
      Mill Quarter | 0.5 | 4.5 | 15.1 | −4.8 | 3.5 | −44.4 | −1.6 | 0.0 | 2.9
      West Ridge | −1.0 | 0.8 | 11.3 | 4.6 | 0.1 | −40.7 | 1.2 | 0.6 | 2.3
      Upper Forest | −2.0 | 0.0 | 17.1 | 2.9 | −0.0 | −40.8 | 0.8 | 1.2 | 2.3
