_target_: my_method.RangeForest
n_trees: 100
