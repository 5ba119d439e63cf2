format: jb-book
root: book/index
parts:
  - caption: Stochastic bandits
    numbered: 1
    chapters:
      - file: book/stochastic/why-explore
      - file: book/stochastic/hoeffding
      - file: book/stochastic/ucb1
      - file: book/stochastic/three-regrets
      - file: book/stochastic/lai-robbins
      - file: book/stochastic/kl-ucb
      - file: book/stochastic/thompson
      - file: book/stochastic/minimax
      - file: book/stochastic/exp3
      - file: book/stochastic/gittins
  - caption: Contextual blocking
    numbered: 1
    chapters:
      - file: book/blocking/boat
      - file: book/blocking/greedy-ratio
      - file: book/blocking/lp-bound
      - file: book/blocking/rounding
      - file: book/blocking/hardness
      - file: book/blocking/many-units
      - file: book/blocking/fi-cbb
      - file: book/blocking/ucb-cbb
      - file: book/blocking/prices
  - caption: General non-stationarity
    numbered: 1
    chapters:
      - file: book/non_stationary/blocking-greedy
      - file: book/non_stationary/matroids
      - file: book/non_stationary/stochastic-delays
      - file: book/non_stationary/blocking-learners
      - file: book/non_stationary/free-exploration
      - file: book/non_stationary/recharging
      - file: book/non_stationary/recharging-learning
      - file: book/non_stationary/recharging-optimism
  - caption: Side observations
    numbered: 1
    chapters:
      - file: book/side_observations/graph-feedback
      - file: book/side_observations/graph-adversarial
      - file: book/side_observations/lower-bound
      - file: book/side_observations/side-observations
      - file: book/side_observations/safety-factor
  - caption: Real data
    numbered: 1
    chapters:
      - file: book/blocking/hotel
  - caption: Using the book
    chapters:
      - file: book/guide/rerun
      - file: book/guide/teaching
      - file: book/guide/cite
      - file: book/guide/library
      - file: book/guide/own-policy
      - file: book/guide/policies
      - file: book/guide/own-model
      - file: book/guide/own-rewards
      - file: book/guide/data
      - file: book/guide/experiments
      - file: book/guide/own-paper
      - file: book/guide/live
      - file: book/guide/plan
      - file: book/guide/bookings
      - file: book/guide/price-search
  - caption: Reference
    chapters:
      - file: book/guide/verdicts
      - file: book/guide/figure-files
      - file: book/guide/result-files
      - file: book/guide/labels
      - file: book/guide/simulator
      - file: book/guide/plan-files
  - caption: Appendices
    chapters:
      - file: book/appendix/primers
      - file: book/appendix/claims
      - file: book/appendix/gallery
      - file: book/appendix/notation
      - file: book/appendix/errata
      - file: book/appendix/references
      - file: book/appendix/api
        sections:
          - file: book/appendix/api/simulating
          - file: book/appendix/api/stochastic
          - file: book/appendix/api/blocking
          - file: book/appendix/api/combinatorial
          - file: book/appendix/api/recharging
          - file: book/appendix/api/side_observations
          - file: book/appendix/api/planner
          - file: book/appendix/api/report
      - file: book/appendix/status
