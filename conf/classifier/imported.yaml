_target_: fhgbench.evaluation.imported.ImportedPredictions
path: null # CSV file of predictions, in the format of predictions.csv
