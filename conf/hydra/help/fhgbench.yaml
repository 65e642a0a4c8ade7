app_name: fhgbench
header: ""
footer: ""
template: |
  fhgbench compares methods of face and head gesture recognition.

  Usage: python -m fhgbench [-m] [--config-dir YOURS] key=value ...
  Commas make a sweep: every combination runs, in parallel, and one table compares them.

    python -m fhgbench -m classifier=hmm,hcrf,minirocket
    python -m fhgbench -m dataset=buhmap_tracks features=trajectory,geometric classifier=hmm,nmf_mnn
    python -m fhgbench -m classifier=hcrf classifier.window=0,1,2 seed=0,1,2
    python -m fhgbench -m task=fuse dataset=buhmap_tracks ensemble=thesis fusion=sum,wsum,borda
    python -m fhgbench task=fuse dataset=manifest dataset.path=study/clips.csv ensemble=modern
    python -m fhgbench -m task=detect dataset=imm detector=dct,igf,facemesh
    python -m fhgbench task=landmarks input=videos/ output=tracks/ overlay=true
    python -m fhgbench task=analyze input=interview.mp4 output=out/
    python -m fhgbench task=table table=t7_17
    python -m fhgbench -m --config-dir mine +study=paper

  Tasks:
    recognize  one feature set and one classifier (the default)
    fuse       an ensemble; ensemble=modern is the recommended recogniser
    detect     find the 17 points in still images, and score them
    track      one tracker against reference points
    landmarks  a video or a directory of them to tracks
    analyze    a video, a landmark table or a directory of them to timed gestures
    train      a model for analyze, from your own annotations
    spot       how well timed gestures are found in unseen subjects
    agreement  compare two sets of annotations
    predict    label videos or tables with a recogniser that output=model.skops has saved
    table      a table or figure of the thesis, with published and measured values
    report     compare all stored runs on one HTML page
    repeat     run the job or sweep in the directory input= again, and say whether the predictions match
    fetch      download and check a corpus

  Groups and their choices:
  $APP_CONFIG_GROUPS
  Other keys:
    n_jobs           processes in all (default: every core)
    seed             results depend on it, and not on n_jobs or the cache (default: 0)
    cache            false fits everything again
    experiment       the MLflow experiment
    tune             values to try on inner subject folds, as in "tune.n_states=[2,4,6]" or "tune.alpha=loguniform(1e-3,10)"
    test_dataset     a corpus to test on, with label_map={test label:training label}
    subset           task=fuse: all, nested or test_folds
    centre_subjects  true centres the scores on each test subject's own clips
    input, output    what landmarks and analyze read and write; where train and detect save a model
    model, threshold, labels, eaf, overlay   task=analyze's options

  A choice has options of its own, such as classifier.n_states=5. To see them, add --cfg job.

  Corpora are read from FHGBENCH_DATASETS (./datasets), and results go to FHGBENCH_RUNS (./runs).
  `make ui` shows them in MLflow. The manual is in docs/.
