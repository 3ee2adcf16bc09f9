title: Evicting Map Tiles by Distance from Recent Requests
journal: Synthetic Workshop on Storage Systems
running_title: Short papers
tags: [two-column, computing]
style:
  {font: New Computer Modern, columns: 2, page: [612, 792], margin: 54, size: 9.5, centred_captions: true, label_alone: true}
abstract: >-
  Abstract. People who look at a map usually look next at the places around it. We describe Ring, an eviction
  policy that keeps the neighbours of recently requested tiles, and replay four traces against it. Ring raises
  the hit rate by up to nine points over least-recently-used eviction at a small cost in memory. This paper is
  synthetic: its text and numbers were invented to test software that reads documents.
body:
  - heading: I. Introduction
  - >-
    A map server divides the world into square tiles at twenty levels of magnification. Drawing a tile from
    the underlying database takes tens of milliseconds, so finished tiles are cached. General-purpose policies
    treat their keys as unrelated, and thereby ignore the most useful thing known about a tile, namely where
    it lies.
  - This paper makes three contributions.
  - list:
      - A score that combines the age of a tile with its distance from current activity.
      - An implementation whose bookkeeping takes constant time for each request.
      - A comparison with three established policies on traces of very different character.
    marker: "#)"
  - heading: II. Design
  - subheading: A. Scoring a tile
  - >-
    Every request warms the tile that it names and, more weakly, the ring of eight tiles around it. The score
    of a tile is the sum of these contributions, each fading exponentially:
  - equation: (1)
    typst: s(i) = sum_(j = 1)^n frac(e^(-lambda a_j), 1 + d_(i j))
    latex: s(i) = \sum_{j=1}^{n} \frac{e^{-\lambda a_j}}{1 + d_{ij}}
  - >-
    When space is needed, the cache samples sixteen tiles and discards the one with the lowest score. Sampling
    avoids a priority queue, whose locks were the bottleneck in our first prototype.
  - subheading: B. Parameters
  - >-
    The settings in Table I were chosen on a separate day of traffic and left unchanged for all experiments.
    Performance is insensitive to them within a factor of two.
  - table: TABLE I
    title: Parameters of the policy
    tags: [gridded, symbols]
    rules: grid
    align: clr
    rows: |
      Symbol | Meaning             | Value
      λ      | Decay per second    | 2.5 × 10^{−3}
      ρ      | Radius in tiles     | 1
      κ      | Tiles sampled       | 16
      θ      | Admission threshold | 0.05
  - heading: III. Evaluation
  - >-
    We replayed the four traces of Table II on a single machine with a cold cache, discarding the first tenth
    of each as a warm-up. The crawler trace visits tiles in a fixed order and is included as an unfavourable
    case, in which no policy can do much.
  - table: TABLE II
    title: The request traces
    tags: [gridded]
    rules: grid
    align: lrrr
    rows: |
      Trace    | Requests   | Distinct tiles | Days
      City     | 48,210,554 | 1,902,117      | 7
      Hiking   | 6,733,080  | 2,448,961      | 30
      Delivery | 21,587,402 | 615,390        | 14
      Crawler  | 9,000,000  | 8,871,245      | 2
  - figure: Fig. 1.
    title: "The city trace at five cache sizes: (a) hit rate, (b) mean latency and (c) evictions."
    drawing: cache
    place: wide
  - >-
    Ring achieves the best hit rate on the three traces that come from people (Table III). Its advantage is
    greatest for hikers, who pan slowly along a route through tiles that nobody else has requested for hours.
    Fig. 1 shows that the improvement persists as the cache grows, and that it carries over to latency.
  - table: TABLE III
    title: Hit rate (%) with a small and a large cache
    tags: [gridded, stacked-header]
    rules: grid
    place: wide
    header_rows: 3
    rows: |
      Policy | Interactive | <    | <      | <    | Automated | <    | <       | <
      ^      | City        | <    | Hiking | <    | Delivery  | <    | Crawler | <
      ^      | 1 GB        | 8 GB | 1 GB   | 8 GB | 1 GB      | 8 GB | 1 GB    | 8 GB
      FIFO   | 47.9        | 78.4 | 28.3   | 51.0 | 66.2      | 93.5 | 0.6     | 1.3
      LRU    | 52.1        | 82.0 | 31.7   | 55.8 | 71.4      | 95.1 | 0.6     | 1.4
      LFU    | 55.6        | 83.7 | 26.9   | 49.2 | 73.0      | 95.6 | 0.9     | 1.4
      Ring   | 60.3        | 89.2 | 40.8   | 64.5 | 75.9      | 96.3 | 0.5     | 1.2
  - >-
    The additional state amounts to twelve bytes for each tile, well under one percent of the cached images.
    Updating eight neighbours makes a request about forty nanoseconds slower, which is negligible beside the
    cost of a single miss.
  - heading: IV. Limitations
  - >-
    Our traces record requests after the browser's own cache has absorbed the immediate repetitions, so the
    results say nothing about caching on the client. We also assumed that all tiles are equally expensive to
    draw, whereas a crowded town centre takes far longer than open water. Weighting the score by that expense
    is straightforward, but we have not measured it.
  - heading: V. Conclusion
  - >-
    A cache that knows the geometry of its keys can anticipate requests that recency alone cannot. The same
    idea should apply to microscope slides, astronomical surveys and other large images that are explored a
    piece at a time.
