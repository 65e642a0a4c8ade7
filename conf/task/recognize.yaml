module: fhgbench.tasks.recognize
uses: [dataset, protocol, tracker, detector, features, classifier, tune, search, centre_subjects, test_dataset, label_map, output, published]
