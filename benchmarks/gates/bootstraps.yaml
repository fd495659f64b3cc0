gates:
  experiment:
    locked: true
    runs: runs/*/run.json
    tables:
      candidate: {path: "{run}/episodes.csv"}
    metrics:
      gain:
        compute: paired_difference
        value: reward
        arm: arm
        treatment: 0
        control: 1..8
        pair: {episode: 0..95}
        replicate: {fit: 0..4}
        bootstrap: {draws: 20000, seed: 1, family: 8}
    rules:
      margin:
        bounds:
          gain.low: {above: 0}
