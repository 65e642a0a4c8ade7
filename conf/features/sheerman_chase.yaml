_target_: fhgbench.features.sheerman_chase.SheermanChase
rate: 30
