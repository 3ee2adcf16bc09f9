// The sample papers' figures, by name. The data are invented.

#let inks = (rgb("#1f5fa8"), rgb("#c4501b"), rgb("#2e7d4f"))

#let centred(x, y, body) = place(dx: x - 100pt, dy: y - 20pt, box(
  width: 200pt,
  height: 40pt,
  align(center + horizon, body),
))

// Axes around `series`, each a name and its (x, y) points, drawn as "lines", "dots" or "bars".
#let chart(width, height, kind, x-title, x-ticks, y-title, y-ticks, series, x-names: none) = {
  let (x0, x1, y0, y1) = (34pt, width - 8pt, height - 26pt, 6pt)
  let room = if kind == "bars" { 0.6 } else { 0 }
  let (low, high) = (x-ticks.first() - room, x-ticks.last() + room)
  let px(x) = x0 + (x1 - x0) * (x - low) / (high - low)
  let py(y) = y0 + (y1 - y0) * (y - y-ticks.first()) / (y-ticks.last() - y-ticks.first())
  let segment(from, to, stroke: 0.5pt) = place(line(start: from, end: to, stroke: stroke))
  box(width: width, height: height, {
    for (index, (name, points)) in series.enumerate() {
      let ink = inks.at(index)
      for (x, y) in points {
        if kind == "bars" {
          let bar = (px(1) - px(0)) * 0.7 / series.len()
          let start = px(x) + bar * (index - series.len() / 2)
          place(dx: start, dy: py(y), rect(width: bar, height: y0 - py(y), fill: ink))
        } else {
          place(dx: px(x) - 1.5pt, dy: py(y) - 1.5pt, circle(radius: 1.5pt, fill: ink))
        }
      }
      if kind == "lines" {
        for pair in points.windows(2) { segment(..pair.map(((x, y)) => (px(x), py(y))), stroke: ink) }
      }
      if name != "" {
        place(dx: x0 + 8pt, dy: y1 + 10pt * index, [#box(square(size: 5pt, fill: ink)) #name])
      }
    }
    segment((x0, y0), (x1, y0))
    segment((x0, y0), (x0, y1))
    for (index, x) in x-ticks.enumerate() {
      segment((px(x), y0), (px(x), y0 + 3pt))
      centred(px(x), y0 + 9pt, if x-names == none { str(x) } else { x-names.at(index) })
    }
    for y in y-ticks {
      segment((x0 - 3pt, py(y)), (x0, py(y)))
      centred(x0 - 12pt, py(y), str(y))
    }
    centred((x0 + x1) / 2, height - 5pt, x-title)
    centred(5pt, (y0 + y1) / 2, rotate(-90deg, y-title))
  })
}

#let panels(..parts) = grid(
  columns: parts.pos().len(),
  column-gutter: 14pt,
  row-gutter: 6pt,
  align: center,
  ..parts.pos(),
  ..range(parts.pos().len()).map(index => numbering("(a)", index + 1)),
)

// A number from 0 to 1 that looks random and is the same everywhere.
#let scatter(n) = calc.rem(calc.rem(n * n * 7919 + n * 104729, 65521) * 40503, 65521) / 65521

// A raster image of `count` grains, each pixel shaded by the nearest grain's centre.
#let micrograph(width, count, columns: 120, rows: 80) = {
  let grains = range(count).map(n => (scatter(3 * n + count) * columns, scatter(5 * n + 400) * rows, n))
  let shade(x, y) = {
    let (near, next, ..) = grains.map(((u, v, n)) => (calc.norm(x - u, y - v), n)).sorted()
    if next.at(0) - near.at(0) < 1 { 40 } else { 110 + int(110 * scatter(near.at(1) + 90)) }
  }
  let pixels = range(columns * rows).map(at => shade(calc.rem(at, columns), calc.quo(at, columns)))
  image(bytes(pixels), format: (encoding: "luma8", width: columns, height: rows), width: width)
}

#let flow-chart = box(width: 220pt, height: 150pt, {
  let step(x, y, body) = place(dx: x, dy: y, rect(
    width: 104pt,
    height: 30pt,
    stroke: 0.6pt,
    align(center + horizon, body),
  ))
  step(0pt, 0pt)[Answered the invitation \ (n = 1,412)]
  step(0pt, 60pt)[Wore the wrist sensor \ (n = 1,268)]
  step(0pt, 120pt)[Analysed \ (n = 1,204)]
  step(116pt, 30pt)[Worked night shifts \ (n = 144)]
  step(116pt, 90pt)[Fewer than five nights \ (n = 64)]
  for y in (30pt, 90pt) {
    place(line(start: (52pt, y), end: (52pt, y + 30pt), stroke: 0.6pt))
    place(line(start: (52pt, y + 15pt), end: (116pt, y + 15pt), stroke: 0.6pt))
    place(polygon(fill: black, (49pt, y + 25pt), (55pt, y + 25pt), (52pt, y + 30pt)))
  }
})

#let cache-panel(y-title, y-ticks, recency, ring) = chart(
  158pt, 125pt, "lines", "Cache size (GB)", (0, 2, 4, 6, 8), y-title, y-ticks,
  (("LRU", (1, 2, 4, 6, 8).zip(recency)), ("Ring", (1, 2, 4, 6, 8).zip(ring))),
)

// Each is a function, so that a paper draws only its own.
#let drawings = (
  drying: () => chart(
    230pt, 160pt, "lines", "Days since irrigation", (0, 4, 8, 12, 16), "Water lost (mm)", (0, 10, 20, 30, 40),
    (
      ("Bare soil", range(0, 17, step: 2).zip((0, 9, 16, 22, 26, 29, 32, 34, 35))),
      ("Straw", range(0, 17, step: 2).zip((0, 4, 8, 12, 15, 18, 20, 22, 24))),
      ("Wood chip", range(0, 17, step: 2).zip((0, 3, 6, 9, 11, 14, 16, 17, 19))),
    ),
  ),
  boardings: () => chart(
    340pt, 170pt, "bars", "Time of day", (1, 2, 3, 4), "Boardings per trip", (0, 15, 30, 45, 60),
    (("Before", (1, 2, 3, 4).zip((19, 41, 22, 38))), ("After", (1, 2, 3, 4).zip((21, 43, 31, 42)))),
    x-names: ("Early", "Morning peak", "Midday", "Evening peak"),
  ),
  participants: () => flow-chart,
  cache: () => panels(
    cache-panel("Hit rate (%)", (40, 60, 80, 100), (52, 61, 72, 78, 82), (60, 70, 81, 86, 89)),
    cache-panel("Latency (ms)", (0, 20, 40, 60, 80), (48, 41, 31, 26, 22), (41, 32, 23, 19, 16)),
    cache-panel("Evictions per second", (0, 100, 200, 300), (190, 160, 110, 88, 70), (165, 120, 76, 55, 44)),
  ),
  grains: () => micrograph(220pt, 26),
  annealed: () => panels(micrograph(112pt, 40), micrograph(112pt, 20), micrograph(112pt, 9)),
  richness: () => chart(
    280pt, 170pt, "dots", "Shaded margin (%)", (0, 25, 50, 75, 100), "Species", (0, 5, 10, 15, 20),
    (("", range(1, 37).map(n => (3 + 94 * scatter(n), calc.round(14 - 10 * scatter(n) + 5 * scatter(n + 50))))),),
  ),
)
