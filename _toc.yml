format: jb-book
root: book/index
parts:
  - caption: Stochastic bandits
    numbered: 1
    chapters:
      - file: book/stochastic/ucb1
  - caption: Contextual blocking
    numbered: 1
    chapters:
      - file: book/blocking/greedy-ratio
      - file: book/blocking/rounding
  - caption: Side observations
    numbered: 1
    chapters:
      - file: book/side_observations/side-observations
  - caption: Using the book
    chapters:
      - file: book/guide/rerun
      - file: book/guide/library
      - file: book/guide/verdicts
